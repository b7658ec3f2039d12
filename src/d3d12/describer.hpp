// What the describers of pipeline states and of state objects share.
#pragma once

#include "base/text.hpp"
#include "d3d12/description.hpp"

#include <psocache/d3d12.hpp>

namespace pso::d3d12 {

/// It asks the resolver for the shaders in the order of `pipeline_stages`.
[[nodiscard]] Result<PsoDesc> describe(const Description& native, const Resolver& resolver);

/// Keeps the first error, so that its heirs can go on with defaults.
class Describer {
protected:
    explicit Describer(const Resolver& resolver) : resolver_(resolver) {}

    void fail(Error error) {
        if (status_) {
            status_ = std::move(error);
        }
    }

    void beyond(bool present, std::string_view field) {
        if (present) {
            fail(make_error(Errc::unsupported, "{}: a description has no field for it", field));
        }
    }

    template <class IdType, class Argument>
    IdType resolve(const std::function<Result<IdType>(Argument)>& callback, std::type_identity_t<Argument> argument,
                   std::string_view name) {
        const Result<IdType> id = callback ? callback(argument) : make_error(Errc::invalid, "{}: it is empty", name);
        if (!id) {
            fail(id.error());
        }
        return id ? *id : IdType{};
    }

    void node_mask(UINT mask) {
        // Both 0 and 1 mean the first node.
        if (std::max(mask, 1U) != std::max<UINT>(resolver_.conventions.node_mask, 1)) {
            fail({Errc::unsupported, "NodeMask: it is not Conventions::node_mask"});
        }
    }

    const Resolver& resolver_;
    Result<> status_;
    PsoDesc desc_;
};

} // namespace pso::d3d12
