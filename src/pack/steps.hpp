#pragma once

#include "pack/pipeline.hpp"
#include "pack/staged_output.hpp"

// The steps of pack(), in its order.
namespace envpack::packing {

/// Scans the source, and decides everything that will be written.
plan::Plan plan_for(const source::Source& source, const Settings& settings, Progress& progress);
WrittenEntries write(const plan::Plan& plan, const Settings& settings, archive::Writer& writer,
                     Progress& progress);

/// A project's archive that has been written, and is not yet published.
class StagedProject {
 public:
  /// The arguments must outlive it.
  StagedProject(const plan::ProjectSource& source, const std::string& base_id,
                const Settings& settings, Progress& progress);

  const plan::Plan& plan() const { return plan_; }
  const validation::Facts& facts() const { return facts_; }
  /// Adds it to its base's result, with what packing it has found.
  void report(PackResult& result) const;
  /// Does all that can fail before the last step.
  void finish();
  void publish(PackResult& result);

 private:
  const Settings& settings_;
  plan::Plan plan_;
  StagedOutput output_;
  validation::Facts facts_;
  PackResult own_;
  std::string base_id_;
};

/// Applies validate's rules to what was written. `project` may be null.
PackResult check(const plan::Plan& plan, WrittenEntries written, const StagedProject* project,
                 const Settings& settings, Progress& progress);
void publish(StagedOutput& output, const OutputSettings& settings, PackResult& result,
             Progress& progress);

/// pack(), without uploading or advice. The flag says whether the source has editable packages.
std::pair<PackResult, bool> write_archives(const Settings& settings, Progress& progress);

/// Null if none was asked for, or it is there already.
std::unique_ptr<Output> staged_sbom(const OutputSettings& settings, const PackResult& result);

/// Installs `settings.from` and packs that, unless the cache or the store has the result.
PackResult write_from_file(const Settings& settings, Progress& progress);
/// An output's name at --upload, if that is known before it is packed. Otherwise empty.
std::string stored_name_of(const OutputSettings& output);

}  // namespace envpack::packing
