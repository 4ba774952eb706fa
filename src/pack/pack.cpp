#include "envpack/pack.hpp"

#include "pack/options.hpp"
#include "pack/pipeline.hpp"
#include "pack/source.hpp"
#include "pack/target.hpp"
#include "validate/judgement.hpp"

namespace envpack {
namespace {

/// Applies validate's rules to what was written.
PackResult check_output(const Plan& plan, Ledger ledger, const PackOptions& options) {
  const Facts facts{is_stream(options.output) ? "" : options.output.filename().string(),
                    Format::tar_gz, "", std::move(ledger.entries)};
  ValidateResult judged =
      judge(facts, {.alias = options.alias, .cluster = options.cluster, .adapt = true});
  PackResult result{.prefix = options.prefix,
                    .output = options.output,
                    .environment = plan.inventory.environment,
                    .interpreter = std::move(judged.interpreter),
                    .entries = facts.entries.size(),
                    .content_bytes = ledger.content_bytes,
                    .requirements = std::move(judged.requirements),
                    .clusters = std::move(judged.clusters),
                    .bundled = plan.inventory.bundled,
                    .findings = std::move(judged.findings)};
  result.findings.insert(result.findings.end(), plan.inventory.findings.begin(),
                         plan.inventory.findings.end());
  result.findings.insert(result.findings.end(), ledger.findings.begin(), ledger.findings.end());
  waive_and_merge(result.findings, options.cluster);
  if (options.dry_run) {
    for (const EntryFacts& entry : facts.entries) result.paths.push_back(entry.header.path);
  }
  return result;
}

}  // namespace

PackResult pack(const PackOptions& given, Progress& progress) {
  const PackOptions options = complete_options(given);
  Target target(options);
  Source source;
  const Plan plan(source.scan(options, progress), options);
  PackResult result =
      check_output(plan, write_entries(plan, target.writer(), options.threads, progress), options);
  if (count(result.findings, Severity::error) == 0) result.archive_bytes = target.publish();
  return result;
}

PackResult pack(const PackOptions& options) {
  Progress silent;
  return pack(options, silent);
}

}  // namespace envpack
