#pragma once

#include "runtime/assets.hpp"
#include "runtime/blueprint.hpp"
#include "runtime/libraries.hpp"

namespace pso::runtime {

/// Finds or makes the libraries that one attempt needs. It belongs to that attempt's thread.
///
/// A job never waits for a library. It makes at most one that nobody else is making and is then `withdrawn`, so that
/// phases and cancelling apply between any two. When only busy ones are left it is `waiting`. A thread of the engine
/// makes all that it can, and then waits for the others.
class Assembler {
public:
    /// Compiles a slot's pipeline. `content` holds its libraries, and nothing else yet.
    using Compile = FunctionRef<Expected<NativePtr>(const Slot& slot, Content& content, const Caller& caller)>;

    /// `reloads` is what `Reloads::count` answered before any content was fetched.
    Assembler(Slot& slot, Libraries& libraries, const key::Interner& interner, const Caller& caller,
              std::uint32_t reloads, Compile compile)
        : slot_(slot),
          libraries_(libraries),
          interner_(interner),
          caller_(caller),
          reloads_(reloads),
          compile_(compile) {}

    /// The pipeline of a library, of a link, or of a slot that is both.
    [[nodiscard]] Expected<NativePtr> assemble();

private:
    using IfBusy = Libraries::IfBusy;

    [[nodiscard]] Expected<NativePtr> obtain(const Slot& slot, IfBusy if_busy);
    [[nodiscard]] Expected<> gather(const Program& program, std::vector<NativePtr>& natives);
    [[nodiscard]] Expected<NativePtr> take_library(const Slot& library, IfBusy if_busy);

    Slot& slot_;
    Libraries& libraries_;
    const key::Interner& interner_;
    const Caller& caller_;
    const std::uint32_t reloads_;
    const Compile compile_;
    bool has_compiled_ = false;
};

} // namespace pso::runtime
