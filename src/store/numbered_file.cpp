#include "store/numbered_file.hpp"

#include "base/hash.hpp"
#include "base/replace_file.hpp"
#include "store/shard_file.hpp"

namespace pso::store {
namespace {

/// Far above the formats' own limits, so that a later version's larger file is known as such, and left alone.
constexpr std::uint64_t numbered_read_limit = std::uint64_t{16} << 20;

} // namespace

void NumberedFile::read(std::span<const FileInfo> files, FunctionRef<bool(ByteView)> parse) {
    for (const FileInfo& file : files) {
        if (kind_of(file.name) != kind_) {
            continue;
        }
        const std::string path = folder_.path(file.name);
        const Result<Bytes> bytes = folder_.storage.read(path, numbered_read_limit);
        if (!bytes && bytes.error().code == Errc::not_found) {
            continue; // Another process has just replaced it.
        }
        Envelope envelope =
            bytes ? unseal(format_, *bytes) : Envelope{.refusal = refusal_for(bytes.error()), .error = bytes.error()};
        if (!envelope.refusal && !parse(envelope.payload)) {
            envelope = {.refusal = Refusal::payload_damaged,
                        .error = make_error(Errc::damaged, "the {} is malformed", format_.name)};
        }
        if (envelope.refusal) {
            folder_.rejections.add({path, *envelope.refusal, envelope.error.message});
        }
        if (envelope.refusal != Refusal::newer_format && envelope.refusal != Refusal::unreadable) {
            names_.push_back(file.name);
            needs_repair_ = needs_repair_ || envelope.refusal;
        }
    }
}

Result<> NumberedFile::write(ByteView payload) {
    std::vector<std::string> written;
    if (!payload.empty()) {
        const Bytes file = seal(format_, payload);
        const std::string name = numbered_name(kind_, hash64(file));
        const Result<FileLock> lock =
            folder_.lock_for_writing(name, std::chrono::steady_clock::now() + std::chrono::seconds(1));
        if (Result<> saved = lock ? replace_file(folder_.storage, folder_.path(name), file) : lock.error(); !saved) {
            return saved;
        }
        std::erase(names_, name);
        written.push_back(name);
    }
    for (const std::string& name : std::exchange(names_, written)) {
        (void)folder_.storage.remove(folder_.path(name));
    }
    needs_repair_ = false;
    return {};
}

} // namespace pso::store
