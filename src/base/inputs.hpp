#pragma once

#include <sys/stat.h>
#include <functional>
#include <mutex>
#include <string>
#include <string_view>
#include <vector>

namespace envpack {

/// All that some work has asked of the machine: files, directories and variables, including those
/// that were not there. If none has changed, the work would give the same result again.
///
/// The functions of base/file.hpp and base/walk.hpp add to the Inputs that their thread records to.
class Inputs {
 public:
  /// Records to `inputs` until the end of the scope, also in parallel_for(). Null pauses it.
  class Recording {
   public:
    explicit Recording(Inputs* inputs);
    Recording(const Recording&) = delete;
    Recording& operator=(const Recording&) = delete;
    ~Recording();

   private:
    Inputs* outer_;
  };

  /// Without `counts_caches`, a directory that gains or loses a __pycache__ is unchanged.
  explicit Inputs(bool counts_caches = false);

  /// Null unless this thread is recording.
  static Inputs* current();
  /// Each is for just before the thing is used.
  static void note_path(const std::string& path);
  static void note_listing(const std::string& directory);
  static void note_variable(const char* name);
  /// For what a walk has found in one directory: every name, and the status of some.
  void note_directory(const std::string& directory, const std::vector<std::string>& names,
                      const std::vector<std::pair<std::size_t, struct stat>>& examined);

  /// A file that changes twice in one tick of its file system's clock keeps its times. So if one
  /// had only just changed, this waits until that tick is over and returns false: do the work
  /// again.
  bool settle() const;

  using PathTest = std::function<bool(std::string_view)>;
  /// Leaves out the paths for which `is_left_out` is true.
  /// A small file that is often rewritten as it was is compared by its content.
  std::string save(const PathTest& is_left_out, const PathTest& is_rewritten = {}) const;
  /// Asks everything again. It reads no file's content.
  static bool are_unchanged(std::string_view saved, unsigned threads);

 private:
  void add(const std::string& records, std::int64_t settles_at);

  bool counts_caches_;
  std::int64_t started_;  ///< In nanoseconds since 1970, as is the next.
  std::mutex mutex_;
  std::int64_t settles_at_ = 0;
  std::string records_;
};

}  // namespace envpack
