#include "envpack/validate.hpp"

#include <unistd.h>

#include "validate/facts.hpp"
#include "validate/rules.hpp"

namespace envpack {

ValidateResult validate(const ValidateOptions& given, Progress& progress) {
  ValidateOptions options = given;
  const cluster::Description cluster = cluster::resolve(options.cluster);
  if (!options.run && !options.imports.empty()) {
    throw UsageError("cannot import without running", "importing runs the archive's code",
                     "add --run");
  }
  File copy;  // A trial reads the archive again.
  if (options.run && options.archive == "-") {
    copy = archive::spool(File(::dup(STDIN_FILENO), "standard input"));
    options.archive = copy.proc_path();
  }
  std::optional<validation::Facts> project;
  if (!options.project.empty()) project = validation::gather_facts(options.project, progress);
  ValidateResult result = validation::apply_rules(
      validation::gather_facts(options.archive, progress),
      {cluster, options.alias, options.adapt, project ? &*project : nullptr});
  if (options.run && count(result.findings, Severity::error) == 0) {
    std::ranges::move(validation::run_trial(options, cluster, result, progress),
                      std::back_inserter(result.findings));
    validation::waive_and_merge(result.findings, cluster);
  }
  return result;
}

ValidateResult validate(const ValidateOptions& options) {
  Progress silent;
  return validate(options, silent);
}

}  // namespace envpack
