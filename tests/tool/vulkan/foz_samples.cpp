#include "tool/vulkan/foz_samples.hpp"

#include "base/text.hpp"

#include <zlib.h>

#include <map>

namespace pso::test {
namespace {

using nlohmann::json;

json patched(const char* text, const std::string& patch) {
    json object = json::parse(text);
    object.merge_patch(json::parse(patch));
    return object;
}

FozRecord typed_record(const std::string& member, std::uint64_t id, const char* text) {
    return foz_record(member, id, json::parse(text));
}

std::string deflated(const std::string& text) {
    uLongf size = compressBound(static_cast<uLong>(text.size()));
    std::string packed(size, '\0');
    compress2(reinterpret_cast<Bytef*>(packed.data()), &size, reinterpret_cast<const Bytef*>(text.data()),
              static_cast<uLong>(text.size()), Z_BEST_SPEED);
    return packed.substr(0, size);
}

constexpr const char* plain_graphics = R"({
    "flags": 0, "layout": "0000000000000001", "renderPass": "0000000000000001", "subpass": 0,
    "basePipelineHandle": "0000000000000000", "basePipelineIndex": -1,
    "stages": [{"flags": 0, "stage": 1, "module": "0000000000000001", "name": "main"},
               {"flags": 0, "stage": 16, "module": "0000000000000002", "name": "main"}],
    "vertexInputState": {"flags": 0, "bindings": [{"binding": 0, "stride": 16, "inputRate": 0}],
                         "attributes": [{"location": 0, "binding": 0, "format": 109, "offset": 0}]},
    "inputAssemblyState": {"flags": 0, "topology": 3, "primitiveRestartEnable": 0},
    "viewportState": {"flags": 0, "viewportCount": 1, "scissorCount": 1},
    "rasterizationState": {"flags": 0, "depthClampEnable": 0, "rasterizerDiscardEnable": 0, "polygonMode": 0,
        "cullMode": 2, "frontFace": 1, "depthBiasEnable": 0, "depthBiasConstantFactor": 0.0, "depthBiasClamp": 0.0,
        "depthBiasSlopeFactor": 0.0, "lineWidth": 1.0},
    "multisampleState": {"flags": 0, "rasterizationSamples": 1, "sampleShadingEnable": 0, "minSampleShading": 0.0,
        "alphaToCoverageEnable": 0, "alphaToOneEnable": 0},
    "depthStencilState": {"flags": 0, "depthTestEnable": 1, "depthWriteEnable": 1, "depthCompareOp": 3,
        "depthBoundsTestEnable": 0, "minDepthBounds": 0.0, "maxDepthBounds": 1.0, "stencilTestEnable": 0,
        "front": {"failOp": 1, "passOp": 2, "depthFailOp": 3, "compareOp": 4, "compareMask": 5, "writeMask": 6,
                  "reference": 7},
        "back": {"failOp": 7, "passOp": 6, "depthFailOp": 5, "compareOp": 3, "compareMask": 13, "writeMask": 12,
                 "reference": 11}},
    "colorBlendState": {"flags": 0, "logicOpEnable": 0, "logicOp": 0, "blendConstants": [0.1, 0.2, 0.3, 4e-1],
        "attachments": [{"blendEnable": 1, "srcColorBlendFactor": 10, "dstColorBlendFactor": 7, "colorBlendOp": 1,
            "srcAlphaBlendFactor": 12, "dstAlphaBlendFactor": 8, "alphaBlendOp": 2, "colorWriteMask": 13}]},
    "dynamicState": {"flags": 0, "dynamicState": [0, 1]}})";

FozRecords sample_passes() {
    return {typed_record("renderPasses", 1, R"({"flags": 0,
        "attachments": [{"flags": 0, "format": 37, "samples": 1, "loadOp": 1, "storeOp": 0, "stencilLoadOp": 2,
                         "stencilStoreOp": 1, "initialLayout": 0, "finalLayout": 5},
                        {"flags": 0, "format": 130, "samples": 1, "loadOp": 1, "storeOp": 1, "stencilLoadOp": 1,
                         "stencilStoreOp": 0, "initialLayout": 0, "finalLayout": 3}],
        "subpasses": [{"flags": 0, "pipelineBindPoint": 0, "colorAttachments": [{"attachment": 0, "layout": 2}],
                       "depthStencilAttachment": {"attachment": 1, "layout": 3}}],
        "dependencies": [{"srcSubpass": 4294967295, "dstSubpass": 0, "srcStageMask": 128, "dstStageMask": 1024,
                          "srcAccessMask": 32, "dstAccessMask": 256, "dependencyFlags": 1}]})"),
            typed_record("renderPasses2", 2, R"({"flags": 0,
        "attachments": [{"flags": 0, "format": 37, "samples": 4, "loadOp": 1, "storeOp": 1, "stencilLoadOp": 2,
                         "stencilStoreOp": 1, "initialLayout": 0, "finalLayout": 2},
                        {"flags": 0, "format": 37, "samples": 1, "loadOp": 2, "storeOp": 0, "stencilLoadOp": 2,
                         "stencilStoreOp": 1, "initialLayout": 0, "finalLayout": 5},
                        {"flags": 0, "format": 130, "samples": 4, "loadOp": 1, "storeOp": 1, "stencilLoadOp": 2,
                         "stencilStoreOp": 1, "initialLayout": 0, "finalLayout": 3},
                        {"flags": 0, "format": 130, "samples": 1, "loadOp": 2, "storeOp": 0, "stencilLoadOp": 2,
                         "stencilStoreOp": 0, "initialLayout": 0, "finalLayout": 3}],
        "subpasses": [{"flags": 0, "pipelineBindPoint": 0, "viewMask": 0,
                       "depthStencilAttachment": {"attachment": 2, "layout": 3, "aspectMask": 0}},
                      {"flags": 0, "pipelineBindPoint": 0, "viewMask": 0,
                       "colorAttachments": [{"attachment": 0, "layout": 2, "aspectMask": 0}],
                       "resolveAttachments": [{"attachment": 1, "layout": 2, "aspectMask": 0}],
                       "depthStencilAttachment": {"attachment": 2, "layout": 3, "aspectMask": 0},
                       "pNext": [{"sType": 1000199001, "depthResolveMode": 1, "stencilResolveMode": 1,
                           "depthStencilResolveAttachment": {"attachment": 3, "layout": 3, "aspectMask": 0}}]}],
        "dependencies": [{"srcSubpass": 0, "dstSubpass": 1, "srcStageMask": 512, "dstStageMask": 256,
                          "srcAccessMask": 1024, "dstAccessMask": 512, "dependencyFlags": 1, "viewOffset": 0}]})"),
            typed_record("renderPasses", 3, R"({"flags": 0,
        "attachments": [{"flags": 0, "format": 44, "samples": 1, "loadOp": 1, "storeOp": 0, "stencilLoadOp": 2,
                         "stencilStoreOp": 1, "initialLayout": 0, "finalLayout": 5}],
        "subpasses": [{"flags": 0, "pipelineBindPoint": 0, "colorAttachments": [{"attachment": 0, "layout": 2}]}],
        "pNext": [{"sType": 1000053000, "viewMasks": [3], "correlationMasks": [3]}]})")};
}

} // namespace

std::string foz_archive(const FozRecords& records, Coding coding) {
    Writer writer;
    writer.raw(as_bytes(std::string_view("\201FOSSILIZEDB\0\0\0\6", 16)));
    for (const FozRecord& record : records) {
        const std::string stored = coding == Coding::compressed ? deflated(record.body) : record.body;
        const uLong checksum = crc32_z(0, reinterpret_cast<const Bytef*>(stored.data()), stored.size());
        writer.raw(as_bytes(fmt::format("{:024x}{:016x}", record.kind, record.id)));
        writer.fixed(static_cast<std::uint32_t>(stored.size()));
        writer.fixed(coding == Coding::compressed ? 2U : 1U);
        writer.fixed(static_cast<std::uint32_t>(coding == Coding::unchecked ? 0 : checksum));
        writer.fixed(static_cast<std::uint32_t>(record.body.size()));
        writer.raw(as_bytes(stored));
    }
    return std::string(as_text(writer.view()));
}

std::string foz_id(std::uint64_t id) {
    return fmt::format("{:016x}", id);
}

std::string base64(ByteView bytes) {
    std::string text;
    for (std::size_t bit = 0; bit < bytes.size() * 8; bit += 6) {
        const auto byte = [&](std::size_t i) { return i < bytes.size() ? std::to_integer<unsigned>(bytes[i]) : 0; };
        const unsigned pair = byte(bit / 8) << 8 | byte(bit / 8 + 1);
        text += "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/"[pair >> (10 - bit % 8) & 63];
    }
    return text.append((4 - text.size() % 4) % 4, '=');
}

FozRecord foz_record(const std::string& member, std::uint64_t id, const json& object) {
    static const std::map<std::string, std::uint64_t> kinds{
        {"samplers", 1},          {"setLayouts", 2},       {"pipelineLayouts", 3},
        {"shaderModules", 4},     {"renderPasses", 5},     {"renderPasses2", 5},
        {"graphicsPipelines", 6}, {"computePipelines", 7}, {"raytracingPipelines", 9}};
    return {kinds.at(member), id, json{{"version", 6}, {member, {{foz_id(id), object}}}}.dump()};
}

FozRecord varint_shader(std::uint64_t id, std::span<const std::uint32_t> code) {
    Writer words;
    for (const std::uint32_t word : code) {
        words.varint(word);
    }
    FozRecord record =
        foz_record("shaderModules", id,
                   {{"flags", 0}, {"codeSize", code.size_bytes()}, {"varintOffset", 3}, {"varintSize", words.size()}});
    record.body.append("\0pad", 4).append(as_text(words.view()));
    return record;
}

FozRecord base64_shader(std::uint64_t id, std::span<const std::uint32_t> code) {
    return foz_record("shaderModules", id,
                      {{"flags", 0}, {"codeSize", code.size_bytes()}, {"code", base64(std::as_bytes(code))}});
}

FozRecord application(std::uint64_t id, const char* features) {
    return {0, id,
            json{{"version", 6}, {"applicationInfo", json::object()}, {"physicalDeviceFeatures", json::parse(features)}}
                .dump()};
}

FozRecord graphics_pipeline(std::uint64_t id, const std::string& patch) {
    return foz_record("graphicsPipelines", id, patched(plain_graphics, patch));
}

FozRecord compute_pipeline(std::uint64_t id, std::uint32_t tag, const std::string& patch) {
    json pipeline = patched(R"({"flags": 0, "layout": "0000000000000002", "basePipelineHandle": "0000000000000000",
        "basePipelineIndex": -1, "stage": {"flags": 0, "stage": 32, "module": "0000000000000003", "name": "main",
        "specializationInfo": {"dataSize": 8, "mapEntries": [{"constantID": 0, "offset": 4, "size": 4}]}}})",
                            patch);
    const std::uint32_t data[] = {0xdddddddd, tag};
    pipeline["stage"]["specializationInfo"]["data"] = base64(std::as_bytes(std::span(data)));
    return foz_record("computePipelines", id, pipeline);
}

FozRecords sample_objects(const SampleShaders& shaders) {
    return FozRecords{
               varint_shader(1, shaders.vertex),
               base64_shader(2, shaders.fragment),
               varint_shader(3, shaders.compute),
               typed_record("samplers", 1,
                            R"({"flags": 0, "magFilter": 1, "minFilter": 0, "mipmapMode": 1, "addressModeU": 1,
            "addressModeV": 2, "addressModeW": 3, "mipLodBias": 0.5, "anisotropyEnable": 0, "maxAnisotropy": 1.0,
            "compareEnable": 0, "compareOp": 0, "minLod": 1.0, "maxLod": 3.4028234663852887e38, "borderColor": 4,
            "unnormalizedCoordinates": 0, "pNext": [{"sType": 1000130001, "reductionMode": 1}]})"),
               typed_record("setLayouts", 1, R"({"flags": 0, "bindings": [
            {"binding": 0, "descriptorType": 1, "descriptorCount": 2, "stageFlags": 16,
             "immutableSamplers": ["0000000000000001", "0000000000000001"]},
            {"binding": 3, "descriptorType": 6, "descriptorCount": 1, "stageFlags": 17}],
            "pNext": [{"sType": 1000161000, "bindingFlags": [0, 0]}]})"),
               typed_record("setLayouts", 2, R"({"flags": 0, "bindings": [
            {"binding": 0, "descriptorType": 7, "descriptorCount": 1, "stageFlags": 32}]})"),
               typed_record("pipelineLayouts", 1,
                            R"({"flags": 0, "setLayouts": ["0000000000000000", "0000000000000001"],
            "pushConstantRanges": [{"stageFlags": 1, "offset": 16, "size": 32}]})"),
               typed_record("pipelineLayouts", 2,
                            R"({"flags": 0, "setLayouts": ["0000000000000002"], "pushConstantRanges": []})"),
           } +
           sample_passes();
}

FozRecords sample_pipelines() {
    return {
        graphics_pipeline(1, R"({"flags": 2})"),
        graphics_pipeline(2, R"({"flags": 4, "basePipelineHandle": "00000000000000ff",
            "depthStencilState": {"stencilTestEnable": 1},
            "rasterizationState": {"depthBiasEnable": 1, "depthBiasConstantFactor": 1.25, "depthBiasClamp": 0.5,
                                   "depthBiasSlopeFactor": -2.0, "depthClampEnable": 1}})"),
        graphics_pipeline(3, R"({"renderPass": "0000000000000002", "subpass": 1, "multisampleState": {
            "rasterizationSamples": 4, "sampleShadingEnable": 1, "minSampleShading": 0.25, "sampleMask": [5],
            "alphaToCoverageEnable": 1}})"),
        graphics_pipeline(4, R"({"renderPass": "0000000000000003", "depthStencilState": null})"),
        graphics_pipeline(5, R"({"renderPass": "0000000000000000", "pNext": [{"sType": 1000044002, "viewMask": 0,
            "colorAttachmentFormats": [97], "depthAttachmentFormat": 126, "stencilAttachmentFormat": 0},
            {"sType": 1000470005, "flags": 1},
            {"sType": 1000068000, "storageBuffers": 0, "uniformBuffers": 0, "vertexInputs": 0, "images": 0}]})"),
        graphics_pipeline(6, R"({"dynamicState": null, "viewportState": {
            "viewports": [{"x": 1.0, "y": 2.0, "width": 30.0, "height": 40.0, "minDepth": 0.25, "maxDepth": 0.75}],
            "scissors": [{"x": 5, "y": 6, "width": 7, "height": 8}],
            "pNext": [{"sType": 1000355001, "negativeOneToOne": 1}]}})"),
        graphics_pipeline(7, R"({"inputAssemblyState": {"topology": 2, "primitiveRestartEnable": 1},
            "vertexInputState": {"bindings": [{"binding": 0, "stride": 32, "inputRate": 1}], "pNext": [{
                "sType": 1000190001, "vertexBindingDivisorCount": 1,
                "vertexBindingDivisors": [{"binding": 0, "divisor": 3}]}]},
            "rasterizationState": {"lineWidth": 2.0, "pNext": [
                {"sType": 1000259001, "lineRasterizationMode": 2, "stippledLineEnable": 1, "lineStippleFactor": 3,
                 "lineStipplePattern": 61680},
                {"sType": 1000254001, "provokingVertexMode": 1},
                {"sType": 1000102001, "flags": 0, "depthClipEnable": 0}]}})"),
        graphics_pipeline(8, R"({"rasterizationState": {"rasterizerDiscardEnable": 1}, "viewportState": null,
            "stages": [{"flags": 0, "stage": 1, "module": "0000000000000001", "name": "main"}],
            "multisampleState": null, "depthStencilState": null, "colorBlendState": null})"),
        graphics_pipeline(9, R"({"vertexInputState": null, "colorBlendState": {"logicOpEnable": 1, "logicOp": 6},
            "dynamicState": {"dynamicState": [0, 1, 1000352000, 1000267000]}})"),
        compute_pipeline(0xc, 7),
    };
}

FozRecords linked_pipeline(std::uint64_t id) {
    const json whole = json::parse(plain_graphics);
    const auto part = [&](std::uint64_t offset, const char* next, std::initializer_list<const char*> members) {
        json library{{"flags", offset == 0 ? 0x400 : 0x800800},
                     {"layout", foz_id(0)},
                     {"renderPass", foz_id(0)},
                     {"subpass", 0},
                     {"pNext", json::parse(next)}};
        for (const char* const member : members) {
            library[member] = whole[member];
        }
        if (library.contains("stages")) {
            library["stages"].erase(library.contains("viewportState") ? 1 : 0);
        }
        return foz_record("graphicsPipelines", id + offset, library);
    };
    const std::string link = fmt::format(R"([{{"sType": 1000290000, "libraries": ["{}", "{}", "{}", "{}"]}}])",
                                         foz_id(id + 1), foz_id(id + 2), foz_id(id + 3), foz_id(id + 4));
    return {part(0, link.c_str(), {"layout"}),
            part(1, R"([{"sType": 1000320002, "flags": 1}])", {"vertexInputState", "inputAssemblyState"}),
            part(2, R"([{"sType": 1000320002, "flags": 2}])",
                 {"layout", "renderPass", "stages", "viewportState", "rasterizationState", "dynamicState"}),
            part(3, R"([{"sType": 1000320002, "flags": 4}])",
                 {"layout", "renderPass", "stages", "depthStencilState", "multisampleState"}),
            part(4, R"([{"sType": 1000320002, "flags": 8}])", {"renderPass", "colorBlendState", "multisampleState"})};
}

} // namespace pso::test
