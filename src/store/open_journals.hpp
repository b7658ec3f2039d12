// The journals of this process, as `note_crash` and `note_quitting` find them from inside a signal handler.
#pragma once

namespace pso::store {

class Journal;

/// Past 64 at once, a journal hears nothing from those two calls.
void enrol(const Journal& journal);
/// Returns once no handler can be using the journal any more.
void disenrol(const Journal& journal);

} // namespace pso::store
