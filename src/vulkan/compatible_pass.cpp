// One pass for all that are compatible with each other.
#include "vulkan/recipe.hpp"

#include <psocache/vulkan.hpp>

namespace pso::vulkan {
namespace {

void generalise(Reference& reference) {
    if (reference.used()) {
        reference.layout = VK_IMAGE_LAYOUT_GENERAL;
        reference.stencil_layout.reset();
    }
}

void generalise(SubpassRecipe& subpass, bool is_only_one) {
    // A subpass with flags or further structs may resolve in another way, which needs the attachments.
    if (is_only_one && subpass.flags == 0 && subpass.vulkan.empty()) {
        subpass.resolves.clear();
        subpass.depth_resolve.reset();
    }
    for (std::vector<Reference>* references : {&subpass.inputs, &subpass.colors, &subpass.resolves}) {
        for (Reference& reference : *references) {
            generalise(reference);
        }
    }
    if (subpass.depth) {
        generalise(*subpass.depth);
    }
    if (subpass.depth_resolve) {
        generalise(subpass.depth_resolve->target);
    }
    if (subpass.shading_rate) {
        generalise(subpass.shading_rate->source);
    }
}

} // namespace

Result<std::vector<std::byte>> compatible_pass_recipe(std::span<const std::byte> recipe) {
    Result<PassRecipe> pass = decode_pass(recipe);
    if (!pass) {
        return pass.error();
    }
    // These values are valid for every use of an attachment.
    for (AttachmentRecipe& attachment : pass->attachments) {
        VkAttachmentDescription& description = attachment.description;
        description.loadOp = description.stencilLoadOp = VK_ATTACHMENT_LOAD_OP_DONT_CARE;
        description.storeOp = description.stencilStoreOp = VK_ATTACHMENT_STORE_OP_DONT_CARE;
        description.initialLayout = description.finalLayout = VK_IMAGE_LAYOUT_GENERAL;
        attachment.stencil_layouts.reset();
    }
    for (SubpassRecipe& subpass : pass->subpasses) {
        generalise(subpass, pass->subpasses.size() == 1);
    }
    if (pass->density_map) {
        generalise(*pass->density_map);
    }
    return encode(*pass);
}

} // namespace pso::vulkan
