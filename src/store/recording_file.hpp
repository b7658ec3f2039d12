#pragma once

#include "base/function_ref.hpp"
#include "base/log.hpp"

#include <psocache/list.hpp>
#include <psocache/report.hpp>
#include <psocache/storage.hpp>

#include <memory>
#include <string>
#include <vector>

namespace pso::store {

/// The directory's recorded list with its additions, which every identity and process shares. Any thread may call any
/// function.
class RecordingFile {
public:
    /// Reads nothing yet. With an empty `directory` it holds nothing. `storage` and `log` must outlive it.
    RecordingFile(Storage& storage, const std::string& directory, const Log& log);
    ~RecordingFile();

    /// Whatever is intact. A damaged file is set aside, never overwritten; one from a newer format is left alone.
    [[nodiscard]] List load();

    /// Saves `rows`. They are merged into the list if that is small or has many additions, and become an addition if
    /// not, or if another process keeps the list locked. On failure the files are as they were.
    [[nodiscard]] Result<> append(const List& rows);
    /// Like `append`, but leaves everything in the one file if it can. It is for the end of a launch.
    [[nodiscard]] Result<> consolidate(const List& rows);

    /// Rewrites the list without the rows that `unwanted` picks.
    [[nodiscard]] Result<> drop_rows(FunctionRef<bool(const PsoDesc&)> unwanted);

    [[nodiscard]] std::vector<RejectedFile> rejected() const;

private:
    struct State;
    std::unique_ptr<State> state_;
};

} // namespace pso::store
