// One command buffer on lavapipe, and the buffers and images that it works on.
#pragma once
#include "vk_common.h"

struct Buffer {
    VkBuffer handle;
    char *bytes;
    size_t size;
};

struct Image {
    VkImage handle;
    VkImageView view;
};

struct Recorder {
    VkDevice device;
    VkCommandBuffer commands;

    explicit Recorder(VkDevice device) : device(device) {
        VkCommandPoolCreateInfo pool_info{TYPE(COMMAND_POOL_CREATE_INFO)};
        VkCommandPool pool;
        CHECK(vkCreateCommandPool(device, &pool_info, nullptr, &pool));
        VkCommandBufferAllocateInfo info{TYPE(COMMAND_BUFFER_ALLOCATE_INFO), .commandPool = pool, .commandBufferCount = 1};
        CHECK(vkAllocateCommandBuffers(device, &info, &commands));
        VkCommandBufferBeginInfo begin{TYPE(COMMAND_BUFFER_BEGIN_INFO)};
        CHECK(vkBeginCommandBuffer(commands, &begin));
    }

    // lavapipe has a single memory type, and it is host-visible and coherent.
    VkDeviceMemory allocate(VkMemoryRequirements needs) {
        VkMemoryAllocateInfo info{TYPE(MEMORY_ALLOCATE_INFO), .allocationSize = needs.size};
        VkDeviceMemory memory;
        CHECK(vkAllocateMemory(device, &info, nullptr, &memory));
        return memory;
    }

    // Full of zeros.
    Buffer buffer(size_t size, VkBufferUsageFlags usage) {
        VkBufferCreateInfo info{TYPE(BUFFER_CREATE_INFO), .size = size, .usage = usage};
        VkBuffer buffer;
        CHECK(vkCreateBuffer(device, &info, nullptr, &buffer));
        VkMemoryRequirements needs;
        vkGetBufferMemoryRequirements(device, buffer, &needs);
        VkDeviceMemory memory = allocate(needs);
        CHECK(vkBindBufferMemory(device, buffer, memory, 0));
        void *mapped;
        CHECK(vkMapMemory(device, memory, 0, VK_WHOLE_SIZE, 0, &mapped));
        return {buffer, static_cast<char *>(memset(mapped, 0, needs.size)), size};
    }

    Buffer load(const std::string &file, VkBufferUsageFlags usage) {
        std::vector<char> data = read_file(file);
        Buffer loaded = buffer(data.size(), usage);
        memcpy(loaded.bytes, data.data(), data.size());
        return loaded;
    }

    // In the general layout, and open to copies.
    Image image(VkImageViewType type, VkFormat format, VkExtent3D extent, VkImageSubresourceRange all, VkImageUsageFlags usage) {
        bool line = type == VK_IMAGE_VIEW_TYPE_1D || type == VK_IMAGE_VIEW_TYPE_1D_ARRAY;
        bool cube = type == VK_IMAGE_VIEW_TYPE_CUBE || type == VK_IMAGE_VIEW_TYPE_CUBE_ARRAY;
        VkImageCreateInfo info{TYPE(IMAGE_CREATE_INFO), .flags = cube ? VK_IMAGE_CREATE_CUBE_COMPATIBLE_BIT : 0u,
            .imageType = line ? VK_IMAGE_TYPE_1D : type == VK_IMAGE_VIEW_TYPE_3D ? VK_IMAGE_TYPE_3D : VK_IMAGE_TYPE_2D,
            .format = format, .extent = extent, .mipLevels = all.levelCount, .arrayLayers = all.layerCount,
            .samples = VK_SAMPLE_COUNT_1_BIT,
            .usage = usage | VK_IMAGE_USAGE_TRANSFER_SRC_BIT | VK_IMAGE_USAGE_TRANSFER_DST_BIT};
        Image image;
        CHECK(vkCreateImage(device, &info, nullptr, &image.handle));
        VkMemoryRequirements needs;
        vkGetImageMemoryRequirements(device, image.handle, &needs);
        CHECK(vkBindImageMemory(device, image.handle, allocate(needs), 0));
        VkImageMemoryBarrier barrier{TYPE(IMAGE_MEMORY_BARRIER), .dstAccessMask = VK_ACCESS_MEMORY_WRITE_BIT,
                                     .newLayout = VK_IMAGE_LAYOUT_GENERAL, .image = image.handle, .subresourceRange = all};
        vkCmdPipelineBarrier(commands, VK_PIPELINE_STAGE_TOP_OF_PIPE_BIT, VK_PIPELINE_STAGE_ALL_COMMANDS_BIT, 0,
                             0, nullptr, 0, nullptr, 1, &barrier);
        VkImageViewCreateInfo view{TYPE(IMAGE_VIEW_CREATE_INFO), .image = image.handle, .viewType = type,
                                   .format = format, .subresourceRange = all};
        CHECK(vkCreateImageView(device, &view, nullptr, &image.view));
        return image;
    }

    // What comes after it, and the host, see all that was written before.
    void barrier() {
        VkMemoryBarrier all{TYPE(MEMORY_BARRIER), .srcAccessMask = VK_ACCESS_MEMORY_WRITE_BIT,
                            .dstAccessMask = VK_ACCESS_MEMORY_READ_BIT | VK_ACCESS_MEMORY_WRITE_BIT};
        vkCmdPipelineBarrier(commands, VK_PIPELINE_STAGE_ALL_COMMANDS_BIT,
                             VK_PIPELINE_STAGE_ALL_COMMANDS_BIT | VK_PIPELINE_STAGE_HOST_BIT, 0, 1, &all, 0, nullptr, 0, nullptr);
    }

    // Runs the commands to their end.
    void submit() {
        barrier();
        CHECK(vkEndCommandBuffer(commands));
        VkQueue queue;
        vkGetDeviceQueue(device, 0, 0, &queue);
        VkSubmitInfo submit{TYPE(SUBMIT_INFO), .commandBufferCount = 1, .pCommandBuffers = &commands};
        CHECK(vkQueueSubmit(queue, 1, &submit, VK_NULL_HANDLE));
        CHECK(vkQueueWaitIdle(queue));
    }
};
