// A shader's descriptors. Each record starts with a set, a binding and an element. The resource is read from the
// file `S.B.E`, and is written back to it if the shader may change it.
#pragma once
#include "lvp_recorder.h"

struct Resources {
    struct Storage {
        std::string file;
        Buffer contents;
        VkImage image;             // if the contents are only a copy
        VkBufferImageCopy region;  // level 0
    };

    Recorder &recorder;
    std::vector<Storage> storage;

    // "image S B E FORMAT TEXEL_BYTES VIEW_TYPE WIDTH HEIGHT DEPTH LAYERS LEVELS"
    VkImageView image(const Record &r, const std::string &file, bool writable) {
        Buffer texels = recorder.load(file, VK_BUFFER_USAGE_TRANSFER_SRC_BIT | VK_BUFFER_USAGE_TRANSFER_DST_BIT);
        VkImageSubresourceRange all{VK_IMAGE_ASPECT_COLOR_BIT, 0, r[10], 0, r[9]};
        Image image = recorder.image(VkImageViewType(r[5]), VkFormat(r[3]), {r[6], r[7], r[8]}, all,
                                     writable ? VK_IMAGE_USAGE_STORAGE_BIT : VK_IMAGE_USAGE_SAMPLED_BIT);
        VkDeviceSize offset = 0;
        for (uint32_t level = 0; level < all.levelCount; level++) {
            auto side = [&](int axis) { return std::max(1u, r[6 + axis] >> level); };
            VkBufferImageCopy region{.bufferOffset = offset, .imageSubresource = {all.aspectMask, level, 0, all.layerCount},
                                     .imageExtent = {side(0), side(1), side(2)}};
            vkCmdCopyBufferToImage(recorder.commands, texels.handle, image.handle, VK_IMAGE_LAYOUT_GENERAL, 1, &region);
            if (writable && level == 0) storage.push_back({file, texels, image.handle, region});
            offset += VkDeviceSize(side(0)) * side(1) * side(2) * all.layerCount * r[4];
        }
        return image.view;
    }

    // "buffer S B E"
    VkBuffer buffer(const std::string &file, bool writable) {
        Buffer buffer = recorder.load(file, VK_BUFFER_USAGE_UNIFORM_BUFFER_BIT | VK_BUFFER_USAGE_STORAGE_BUFFER_BIT |
                                            VK_BUFFER_USAGE_UNIFORM_TEXEL_BUFFER_BIT | VK_BUFFER_USAGE_STORAGE_TEXEL_BUFFER_BIT);
        if (writable) storage.push_back({file, buffer});
        return buffer.handle;
    }

    // "texels S B E FORMAT"
    VkBufferView texels(const Record &r, const std::string &file, bool writable) {
        VkBufferViewCreateInfo info{TYPE(BUFFER_VIEW_CREATE_INFO), .buffer = buffer(file, writable),
                                    .format = VkFormat(r[3]), .range = VK_WHOLE_SIZE};
        VkBufferView view;
        CHECK(vkCreateBufferView(recorder.device, &info, nullptr, &view));
        return view;
    }

    // "sampler S B E FILTER MIP_FILTER ADDRESS_MODE COMPARES COMPARE_OP"
    VkSampler sampler(const Record &r) {
        auto filter = VkFilter(r[3]);
        auto wrap = VkSamplerAddressMode(r[5]);
        VkSamplerCreateInfo info{TYPE(SAMPLER_CREATE_INFO), .magFilter = filter, .minFilter = filter,
                                 .mipmapMode = VkSamplerMipmapMode(r[4]),
                                 .addressModeU = wrap, .addressModeV = wrap, .addressModeW = wrap,
                                 .compareEnable = r[6], .compareOp = VkCompareOp(r[7]), .maxLod = VK_LOD_CLAMP_NONE};
        VkSampler sampler;
        CHECK(vkCreateSampler(recorder.device, &info, nullptr, &sampler));
        return sampler;
    }

    void write(Job &job, const Record &binding, uint32_t element, VkDescriptorSet set) {
        auto type = VkDescriptorType(binding[2]);
        bool writable = type == VK_DESCRIPTOR_TYPE_STORAGE_BUFFER || type == VK_DESCRIPTOR_TYPE_STORAGE_IMAGE ||
                        type == VK_DESCRIPTOR_TYPE_STORAGE_TEXEL_BUFFER;
        auto here = [&](const Record &r) { return r[0] == binding[0] && r[1] == binding[1] && r[2] == element; };
        std::string file = std::to_string(binding[0]) + "." + std::to_string(binding[1]) + "." + std::to_string(element);
        VkDescriptorBufferInfo buffer_info{.range = VK_WHOLE_SIZE};
        VkDescriptorImageInfo image_info{.imageLayout = VK_IMAGE_LAYOUT_GENERAL};
        VkBufferView view{};
        for (Record &r : job["buffer"]) if (here(r)) buffer_info.buffer = buffer(file, writable);
        for (Record &r : job["texels"]) if (here(r)) view = texels(r, file, writable);
        for (Record &r : job["image"]) if (here(r)) image_info.imageView = image(r, file, writable);
        for (Record &r : job["sampler"]) if (here(r)) image_info.sampler = sampler(r);
        VkWriteDescriptorSet write{TYPE(WRITE_DESCRIPTOR_SET), .dstSet = set, .dstBinding = binding[1],
                                   .dstArrayElement = element, .descriptorCount = 1, .descriptorType = type,
                                   .pImageInfo = &image_info, .pBufferInfo = &buffer_info, .pTexelBufferView = &view};
        vkUpdateDescriptorSets(recorder.device, 1, &write, 0, nullptr);
    }

    void bind(Job &job, const Layout &layout, VkPipelineBindPoint point) {
        if (layout.sets.empty()) return;
        std::vector<VkDescriptorPoolSize> sizes;
        for (Record &b : job["binding"]) sizes.push_back({VkDescriptorType(b[2]), b[3]});
        VkDescriptorPoolCreateInfo pool_info{TYPE(DESCRIPTOR_POOL_CREATE_INFO), .maxSets = count(layout.sets),
                                             .poolSizeCount = count(sizes), .pPoolSizes = sizes.data()};
        VkDescriptorPool pool;
        CHECK(vkCreateDescriptorPool(recorder.device, &pool_info, nullptr, &pool));
        VkDescriptorSetAllocateInfo set_info{TYPE(DESCRIPTOR_SET_ALLOCATE_INFO), .descriptorPool = pool,
                                             .descriptorSetCount = count(layout.sets), .pSetLayouts = layout.sets.data()};
        std::vector<VkDescriptorSet> sets(layout.sets.size());
        CHECK(vkAllocateDescriptorSets(recorder.device, &set_info, sets.data()));
        for (Record &b : job["binding"])
            for (uint32_t element = 0; element < b[3]; element++) write(job, b, element, sets[b[0]]);
        vkCmdBindDescriptorSets(recorder.commands, point, layout.pipeline, 0, count(sets), sets.data(), 0, nullptr);
    }

    void read_back() {
        for (Storage &it : storage)
            if (it.image) vkCmdCopyImageToBuffer(recorder.commands, it.image, VK_IMAGE_LAYOUT_GENERAL, it.contents.handle, 1, &it.region);
    }

    void save() {
        for (Storage &it : storage) write_file(it.file, it.contents.bytes, it.contents.size);
    }
};
