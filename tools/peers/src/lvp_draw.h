// The draw of one graphics stage, as draws.py describes it. The attributes of each vertex are 16 bytes each in the
// file `vertices`, a later stage is fed by `feeder.spv`, and the outputs go to `captured`.
#pragma once
#include "lvp_recorder.h"

struct Draw {
    static constexpr VkFormat DEPTH_STENCIL = VK_FORMAT_D32_SFLOAT_S8_UINT;

    Recorder &recorder;
    Job &job;
    VkDevice device = recorder.device;
    VkCommandBuffer commands = recorder.commands;
    Buffer vertices{}, captured{};
    Buffer counter{};  // the bytes that transform feedback wrote

    uint32_t vertex_bytes() { return 16 * count(job["attribute"]); }

    // "target LOCATION FORMAT"
    std::vector<VkFormat> target_formats() {
        std::vector<VkFormat> formats;
        for (Record &r : job["target"]) {
            if (formats.size() <= r[0]) formats.resize(r[0] + 1);
            formats[r[0]] = VkFormat(r[1]);
        }
        return formats;
    }

    // "attribute LOCATION FORMAT", "topology TOPOLOGY" and, for a fragment shader, "screen SIDE"
    VkPipeline pipeline(VkPipelineShaderStageCreateInfo stage, VkPipelineLayout layout) {
        bool vertex = stage.stage == VK_SHADER_STAGE_VERTEX_BIT, fragment = stage.stage == VK_SHADER_STAGE_FRAGMENT_BIT;
        std::vector stages{stage};
        if (!vertex) stages.insert(stages.begin(), load_stage(device, "feeder.spv", VK_SHADER_STAGE_VERTEX_BIT, "main"));
        std::vector<VkVertexInputAttributeDescription> attributes;
        for (Record &r : job["attribute"]) attributes.push_back({r[0], 0, VkFormat(r[1]), 16 * count(attributes)});
        // With no stride, a vertex may have any index.
        VkVertexInputBindingDescription buffer{0, vertex ? 0 : vertex_bytes(), VK_VERTEX_INPUT_RATE_VERTEX};
        VkPipelineVertexInputStateCreateInfo input{TYPE(PIPELINE_VERTEX_INPUT_STATE_CREATE_INFO),
            .vertexBindingDescriptionCount = 1, .pVertexBindingDescriptions = &buffer,
            .vertexAttributeDescriptionCount = count(attributes), .pVertexAttributeDescriptions = attributes.data()};
        VkPipelineInputAssemblyStateCreateInfo assembly{TYPE(PIPELINE_INPUT_ASSEMBLY_STATE_CREATE_INFO),
            .topology = VkPrimitiveTopology(job["topology"][0][0])};

        uint32_t side = fragment ? job["screen"][0][0] : 1;
        VkViewport viewport{-float(side), -float(side), 2.0f * side, 2.0f * side, 0, 1};
        VkRect2D scissor{{0, 0}, {side, side}};
        VkPipelineViewportStateCreateInfo view{TYPE(PIPELINE_VIEWPORT_STATE_CREATE_INFO),
            .viewportCount = 1, .pViewports = &viewport, .scissorCount = 1, .pScissors = &scissor};
        VkPipelineRasterizationStateCreateInfo raster{TYPE(PIPELINE_RASTERIZATION_STATE_CREATE_INFO),
            .depthClampEnable = true, .rasterizerDiscardEnable = !fragment, .lineWidth = 1};
        VkPipelineMultisampleStateCreateInfo samples{TYPE(PIPELINE_MULTISAMPLE_STATE_CREATE_INFO),
            .rasterizationSamples = VK_SAMPLE_COUNT_1_BIT};
        VkStencilOpState mark{.passOp = VK_STENCIL_OP_REPLACE, .compareOp = VK_COMPARE_OP_ALWAYS, .writeMask = 1, .reference = 1};
        VkPipelineDepthStencilStateCreateInfo tests{TYPE(PIPELINE_DEPTH_STENCIL_STATE_CREATE_INFO),
            .depthTestEnable = true, .depthWriteEnable = true, .depthCompareOp = VK_COMPARE_OP_ALWAYS,
            .stencilTestEnable = true, .front = mark, .back = mark};
        std::vector<VkFormat> formats = target_formats();
        std::vector<VkPipelineColorBlendAttachmentState> blends(formats.size(), {.colorWriteMask = 0xf});
        VkPipelineColorBlendStateCreateInfo blend{TYPE(PIPELINE_COLOR_BLEND_STATE_CREATE_INFO),
            .attachmentCount = count(blends), .pAttachments = blends.data()};
        VkDynamicState front_face = VK_DYNAMIC_STATE_FRONT_FACE;
        VkPipelineDynamicStateCreateInfo dynamic{TYPE(PIPELINE_DYNAMIC_STATE_CREATE_INFO),
            .dynamicStateCount = fragment, .pDynamicStates = &front_face};
        VkFormat depth_format = fragment ? DEPTH_STENCIL : VK_FORMAT_UNDEFINED;
        VkPipelineRenderingCreateInfo rendering{TYPE(PIPELINE_RENDERING_CREATE_INFO),
            .colorAttachmentCount = count(formats), .pColorAttachmentFormats = formats.data(),
            .depthAttachmentFormat = depth_format, .stencilAttachmentFormat = depth_format};
        VkGraphicsPipelineCreateInfo info{TYPE(GRAPHICS_PIPELINE_CREATE_INFO), .pNext = &rendering,
            .stageCount = count(stages), .pStages = stages.data(), .pVertexInputState = &input,
            .pInputAssemblyState = &assembly, .pViewportState = &view, .pRasterizationState = &raster,
            .pMultisampleState = &samples, .pDepthStencilState = &tests, .pColorBlendState = &blend,
            .pDynamicState = &dynamic, .layout = layout};
        VkPipeline pipeline;
        CHECK(vkCreateGraphicsPipelines(device, VK_NULL_HANDLE, 1, &info, nullptr, &pipeline));
        return pipeline;
    }

    void bind_vertices(VkDeviceSize offset) { vkCmdBindVertexBuffers(commands, 0, 1, &vertices.handle, &offset); }

    // "vertex INDEX INSTANCE". Each is drawn alone, and indexed so that its base vertex is 0.
    void draw_vertices() {
        std::vector<Record> &ids = job["vertex"];
        Buffer indices = recorder.buffer(4 * ids.size(), VK_BUFFER_USAGE_INDEX_BUFFER_BIT);
        vkCmdBindIndexBuffer(commands, indices.handle, 0, VK_INDEX_TYPE_UINT32);
        for (uint32_t at = 0; at < ids.size(); at++) {
            memcpy(indices.bytes + 4 * at, &ids[at][0], 4);
            bind_vertices(at * vertex_bytes());
            vkCmdDrawIndexed(commands, 1, 1, at, 0, ids[at][1]);
        }
    }

    // "capture MOST_BYTES", and for a geometry shader "primitives VERTICES"
    void capture_vertices() {
        captured = recorder.buffer(job["capture"][0][0] + 16, VK_BUFFER_USAGE_TRANSFORM_FEEDBACK_BUFFER_BIT_EXT);
        counter = recorder.buffer(4, VK_BUFFER_USAGE_TRANSFORM_FEEDBACK_COUNTER_BUFFER_BIT_EXT);
        VkDeviceSize start = 0, size = captured.size;
        VkRenderingInfo nothing{TYPE(RENDERING_INFO), .renderArea = {{0, 0}, {1, 1}}, .layerCount = 1};
        vkCmdBeginRendering(commands, &nothing);
        DEVICE_PROC(device, vkCmdBindTransformFeedbackBuffersEXT)(commands, 0, 1, &captured.handle, &start, &size);
        DEVICE_PROC(device, vkCmdBeginTransformFeedbackEXT)(commands, 0, 0, nullptr, nullptr);
        job["vertex"].empty() ? vkCmdDraw(commands, job["primitives"][0][0], 1, 0, 0) : draw_vertices();
        DEVICE_PROC(device, vkCmdEndTransformFeedbackEXT)(commands, 0, 1, &counter.handle, &start);
        vkCmdEndRendering(commands);
    }

    // "triangle LEFT TOP WIDTH HEIGHT FRONT_FACE". They overlap, so each is drawn on cleared targets and copied out.
    void capture_pixels() {
        uint32_t side = job["screen"][0][0];
        std::vector<std::pair<VkImage, VkImageAspectFlags>> planes;
        auto attach = [&](VkFormat format, std::vector<VkImageAspectFlags> aspects, VkImageUsageFlags usage) {
            Image image = recorder.image(VK_IMAGE_VIEW_TYPE_2D, format, {side, side, 1},
                                         {aspects.front() | aspects.back(), 0, 1, 0, 1}, usage);
            for (VkImageAspectFlags aspect : aspects) planes.push_back({image.handle, aspect});
            return VkRenderingAttachmentInfo{TYPE(RENDERING_ATTACHMENT_INFO), .imageView = image.view,
                                             .imageLayout = VK_IMAGE_LAYOUT_GENERAL, .loadOp = VK_ATTACHMENT_LOAD_OP_CLEAR};
        };
        std::vector<VkRenderingAttachmentInfo> colours(target_formats().size(), {TYPE(RENDERING_ATTACHMENT_INFO)});
        for (Record &r : job["target"])
            colours[r[0]] = attach(VkFormat(r[1]), {VK_IMAGE_ASPECT_COLOR_BIT}, VK_IMAGE_USAGE_COLOR_ATTACHMENT_BIT);
        VkRenderingAttachmentInfo depth = attach(DEPTH_STENCIL, {VK_IMAGE_ASPECT_DEPTH_BIT, VK_IMAGE_ASPECT_STENCIL_BIT},
                                                 VK_IMAGE_USAGE_DEPTH_STENCIL_ATTACHMENT_BIT);

        auto plane_bytes = [](const Record &triangle) { return size_t(16) * triangle[2] * triangle[3]; };
        size_t size = 0;
        for (Record &r : job["triangle"]) size += planes.size() * plane_bytes(r);
        captured = recorder.buffer(size, VK_BUFFER_USAGE_TRANSFER_DST_BIT);
        VkDeviceSize offset = 0;
        uint32_t first_vertex = 0;
        for (Record &r : job["triangle"]) {
            VkRect2D box{{int32_t(r[0]), int32_t(r[1])}, {r[2], r[3]}};
            VkRenderingInfo pass{TYPE(RENDERING_INFO), .renderArea = box, .layerCount = 1,
                                 .colorAttachmentCount = count(colours), .pColorAttachments = colours.data(),
                                 .pDepthAttachment = &depth, .pStencilAttachment = &depth};
            vkCmdBeginRendering(commands, &pass);
            vkCmdSetFrontFace(commands, VkFrontFace(r[4]));
            vkCmdDraw(commands, 3, 1, first_vertex, 0);
            first_vertex += 3;
            vkCmdEndRendering(commands);
            recorder.barrier();
            for (auto [image, aspect] : planes) {
                VkBufferImageCopy region{.bufferOffset = offset, .imageSubresource = {aspect, 0, 0, 1},
                                         .imageOffset = {box.offset.x, box.offset.y, 0}, .imageExtent = {r[2], r[3], 1}};
                vkCmdCopyImageToBuffer(commands, image, VK_IMAGE_LAYOUT_GENERAL, captured.handle, 1, &region);
                offset += plane_bytes(r);
            }
            recorder.barrier();
        }
    }

    void record(VkPipelineShaderStageCreateInfo stage, VkPipelineLayout layout) {
        vkCmdBindPipeline(commands, VK_PIPELINE_BIND_POINT_GRAPHICS, pipeline(stage, layout));
        vertices = recorder.load("vertices", VK_BUFFER_USAGE_VERTEX_BUFFER_BIT);
        bind_vertices(0);
        stage.stage == VK_SHADER_STAGE_FRAGMENT_BIT ? capture_pixels() : capture_vertices();
    }

    void save() {
        write_file("captured", captured.bytes, counter.bytes ? *reinterpret_cast<uint32_t *>(counter.bytes) : captured.size);
    }
};
