#include "envpack/pack.hpp"

#include "pack/options.hpp"
#include "pack/pipeline.hpp"
#include "pack/target.hpp"
#include "scan/scan.hpp"

namespace envpack {

PackResult pack(const PackOptions& given, Progress& progress) {
  const PackOptions options = complete_options(given);
  Inventory inventory = scan(
      options.prefix, {options.threads, options.python_prefix, options.ignore_editable_packages});
  Target target(options);
  const Plan plan(std::move(inventory), options);
  Ledger ledger =
      write_entries(plan, target.writer(), {options.threads, options.dry_run}, progress);

  PackResult result{.prefix = options.prefix,
                    .output = options.output,
                    .environment = plan.inventory.environment,
                    .interpreter = plan.relocation.has_entry("bin/python") ? "bin/python" : "",
                    .entries = ledger.entries,
                    .content_bytes = ledger.content_bytes,
                    .bundled = plan.inventory.bundled,
                    .findings = plan.inventory.findings,
                    .paths = std::move(ledger.paths)};
  result.findings.insert(result.findings.end(), ledger.findings.begin(), ledger.findings.end());
  result.archive_bytes = target.publish();
  return result;
}

PackResult pack(const PackOptions& options) {
  Progress silent;
  return pack(options, silent);
}

}  // namespace envpack
