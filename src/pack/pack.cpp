#include "envpack/pack.hpp"

#include "pack/options.hpp"
#include "pack/pipeline.hpp"
#include "pack/sbom.hpp"
#include "pack/slim.hpp"
#include "pack/source.hpp"
#include "pack/target.hpp"
#include "validate/judgement.hpp"

namespace envpack {
namespace {

std::vector<Saving> savings_of(const Plan& plan, const Ledger& ledger, const PackOptions& options) {
  std::vector<Saving> savings = plan.savings;
  Saving debug{std::string(kDebugSections)};
  for (const EntryFacts& written : ledger.entries) {
    const Entry* entry = options.slim && written.content && written.content->elf
                             ? plan.inventory.tree.find(written.header.path)
                             : nullptr;
    if (entry == nullptr || entry->size() <= written.header.size) continue;
    ++debug.files;
    debug.bytes += entry->size() - written.header.size;
  }
  if (debug.files > 0) savings.push_back(debug);
  std::ranges::stable_sort(savings, std::greater<>(), &Saving::bytes);
  return savings;
}

Facts facts_of_output(std::vector<EntryFacts> entries, const PackOptions& options) {
  const Format format = format_of(options);
  if (!options.arcroot.empty()) {
    for (EntryFacts& entry : entries)
      entry.header.path = join_path(options.arcroot, entry.header.path);
  }
  const bool has_name = !is_stream(options.output) && format != Format::directory;
  return {has_name ? options.output.filename().string() : "", format, "", std::move(entries)};
}

/// Applies validate's rules to what was written.
PackResult check_output(const Plan& plan, Ledger ledger, const PackOptions& options) {
  std::vector<Saving> savings = savings_of(plan, ledger, options);
  const Facts facts = facts_of_output(std::move(ledger.entries), options);
  ValidateResult judged =
      judge(facts, {.alias = *options.alias, .cluster = options.cluster, .adapt = true});
  PackResult result{.prefix = options.prefix,
                    .output = options.output,
                    .format = facts.format,
                    .alias = *options.alias,
                    .environment = plan.inventory.environment,
                    .interpreter = std::move(judged.interpreter),
                    .entries = facts.entries.size(),
                    .content_bytes = ledger.content_bytes,
                    .savings = std::move(savings),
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

/// Null if none is wanted, or if the same one is there already.
std::unique_ptr<Output> stage_sbom(const PackOptions& options, const PackResult& result) {
  if (options.sbom.empty() || options.dry_run) return nullptr;
  const std::string document = format_sbom(result);
  if (read_file_if_present(options.sbom) == document) return nullptr;
  auto output = std::make_unique<Output>(options.sbom,
                                         options.force ? OnExisting::replace : OnExisting::refuse);
  output->write(document);
  return output;
}

}  // namespace

PackResult pack(const PackOptions& given, Progress& progress) {
  const PackOptions options = complete_options(given);
  Target target(options);
  Source source;
  const Plan plan(source.scan(options, progress), options);
  PackResult result =
      check_output(plan, write_entries(plan, target.writer(), options.threads, progress), options);
  if (count(result.findings, Severity::error) > 0) return result;
  target.finish(result);
  const std::unique_ptr<Output> sbom = stage_sbom(options, result);
  progress.update(result.content_bytes, result.content_bytes);  // The last chance to cancel.
  target.publish(result);
  if (sbom) sbom->publish();
  return result;
}

PackResult pack(const PackOptions& options) {
  Progress silent;
  return pack(options, silent);
}

}  // namespace envpack
