#pragma once

#include "base/envelope.hpp"
#include "base/function_ref.hpp"
#include "store/folder.hpp"

#include <span>
#include <string>
#include <vector>

namespace pso::store {

/// A small file that is named after its contents. Processes that write one at the same time, and folders that are
/// copied together, then leave several side by side instead of a conflict; the next write replaces them all.
/// One thread at a time.
class NumberedFile {
public:
    NumberedFile(Folder& folder, FileKind kind, const FileFormat& format)
        : folder_(folder), kind_(kind), format_(format) {}

    /// Calls `parse` with the payload of each intact one among `files`, in order. It answers false for a malformed one.
    void read(std::span<const FileInfo> files, FunctionRef<bool(ByteView)> parse);
    /// Takes the place of those that were read or written before. With no payload, nothing does.
    [[nodiscard]] Result<> write(ByteView payload);

    /// One was damaged, and the next write removes it.
    [[nodiscard]] bool needs_repair() const { return needs_repair_; }

private:
    Folder& folder_;
    FileKind kind_;
    FileFormat format_;
    std::vector<std::string> names_;
    bool needs_repair_ = false;
};

} // namespace pso::store
