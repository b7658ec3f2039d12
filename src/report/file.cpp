// The `.psorun` file. Each record's fields are listed once, in `visit`, for writing and reading alike.
#include "base/replace_file.hpp"
#include "base/text.hpp"
#include "report/format.hpp"

#include <limits>
#include <type_traits>

namespace pso::report {
namespace {

template <class T, class Record>
concept Is = std::is_same_v<std::remove_const_t<T>, Record>;

void visit(auto& io, Is<Stats> auto& s) {
    io(s.hit, s.late, s.missed, s.never_used, s.cache_hits, s.compiled, s.linked, s.resident, s.evicted, s.failed,
       s.unsupported, s.banned, s.outdated, s.not_yet, s.stale, s.skipped_draws, s.blocked);
}
void visit(auto& io, Is<RejectedFile> auto& file) {
    io(file.path, file.reason, file.message);
}
void visit(auto& io, Is<Report::Failure> auto& failure) {
    io(failure.digest, failure.name, failure.error.code, failure.error.message);
}
void visit(auto& io, Is<Difference> auto& difference) {
    io(difference.field, difference.wanted, difference.known);
}
void visit(auto& io, Is<Report::Miss> auto& miss) {
    io(miss.digest, miss.name, miss.frame, miss.late, miss.nearest, miss.nearest_name, miss.differences);
}
void visit(auto& io, Is<Report::Frame> auto& frame) {
    io(frame.start, frame.duration, frame.present, frame.blocked, frame.stall, frame.misses);
}
void visit(auto& io, Is<Report::Creation> auto& made) {
    io(made.digest, made.name, made.work, made.blocking, made.thread, made.start, made.duration);
}
void visit(auto& io, Is<Report::Margin> auto& margin) {
    io(margin.time, margin.in_hand, margin.workers);
}
void visit(auto& io, Is<Report> auto& run, std::uint32_t version) {
    io(run.device);
    visit(io, run.stats);
    io(run.rejected, run.failures, run.misses, run.frames, run.creations);
    if (version >= 2) {
        io(run.stats.generic_draws, run.margins);
    }
}

/// The largest number that a field may hold in a file.
template <class T>
constexpr T largest = std::numeric_limits<T>::max();
template <>
constexpr Refusal largest<Refusal> = Refusal::driver_ignored;
template <>
constexpr Errc largest<Errc> = Errc::failed;
template <>
constexpr Report::Work largest<Report::Work> = Report::Work::prime;

template <class T>
concept Number = std::is_unsigned_v<T> || std::is_enum_v<T>;

struct Encoder {
    void operator()(const auto&... fields) { (put(fields), ...); }

    void put(Number auto value) { out.varint(static_cast<std::uint64_t>(value)); }
    void put(std::chrono::nanoseconds time) { out.varint(static_cast<std::uint64_t>(time.count())); }
    void put(const Digest& digest) { out.id(digest); }
    void put(const std::string& text) { out.text(text); }

    template <class Record>
    void put(const std::vector<Record>& table) {
        records += table.size();
        out.varint(table.size());
        for (const Record& record : table) {
            visit(*this, record);
        }
    }

    Writer out;
    std::uint64_t records = 0;
};

struct Decoder {
    void operator()(auto&... fields) { (get(fields), ...); }

    template <Number T>
    void get(T& value) {
        const std::uint64_t number = in.varint();
        if (number > static_cast<std::uint64_t>(largest<T>)) {
            in.fail();
        } else {
            value = static_cast<T>(number);
        }
    }
    void get(std::chrono::nanoseconds& time) {
        time = std::chrono::nanoseconds(static_cast<std::int64_t>(in.varint()));
    }
    void get(Digest& digest) { digest = in.id<Digest>(); }
    void get(std::string& text) { text = in.text(); }

    template <class Record>
    void get(std::vector<Record>& table) {
        const std::size_t count = in.count();
        records += count;
        if (records > max_records) {
            in.fail();
        }
        // It grows only as records really follow.
        while (in.ok() && table.size() < count) {
            visit(*this, table.emplace_back());
        }
    }

    Reader in;
    std::uint64_t records = 0;
};

Error too_many_records(std::string_view path) {
    return make_error(Errc::too_large, "{}: the run has more than {} frames, creations and other records", path,
                      max_records);
}

} // namespace
} // namespace pso::report

namespace pso {

Result<> Report::save(std::string_view path, Storage& storage) const {
    // With nothing that the second version adds it is a file of the first, which every release reads.
    FileFormat format = report::run_format;
    format.version = margins.empty() && stats.generic_draws == 0 ? 1 : format.version;
    report::Encoder encoder;
    report::visit(encoder, *this, format.version);
    if (encoder.records > report::max_records) {
        return report::too_many_records(path);
    }
    if (envelope_size + encoder.out.size() > report::run_format.max_size) {
        return make_error(Errc::too_large, "{}: the run has {} bytes; the limit is {}", path,
                          envelope_size + encoder.out.size(), report::run_format.max_size);
    }
    return replace_file(storage, path, seal(format, encoder.out.view()));
}

Result<Report> Report::load(std::string_view path, Storage& storage) {
    const Result<Bytes> file = storage.read(path, report::run_format.max_size);
    if (!file) {
        return file.error();
    }
    const Envelope envelope = unseal(report::run_format, *file);
    if (envelope.refusal) {
        return with_context(path, envelope.error);
    }
    Report run;
    report::Decoder decoder{.in = Reader(envelope.payload)};
    report::visit(decoder, run, envelope.version);
    if (decoder.records > report::max_records) {
        return report::too_many_records(path);
    }
    if (!decoder.in.finished()) {
        return make_error(Errc::damaged, "{}: the run's records are malformed", path);
    }
    return run;
}

} // namespace pso
