#include "envpack/validate.hpp"

#include <unistd.h>

#include "validate/gather.hpp"
#include "validate/judgement.hpp"
#include "validate/trial.hpp"

namespace envpack {

ValidateResult validate(const ValidateOptions& given, Progress& progress) {
  ValidateOptions options = given;
  options.cluster = complete_cluster_options(options.cluster);
  if (!options.run && !options.imports.empty()) {
    throw UsageError("cannot import without running", "importing runs the archive's code",
                     "add --run");
  }
  File copy;  // A trial reads the archive again.
  if (options.run && options.archive == "-") {
    copy = spool(File(::dup(STDIN_FILENO), "standard input"));
    options.archive = copy.proc_path();
  }
  ValidateResult result = judge(gather_facts(options.archive, progress), options);
  if (options.run && count(result.findings, Severity::error) == 0) {
    std::ranges::move(run_trial(options, result, progress), std::back_inserter(result.findings));
    waive_and_merge(result.findings, options.cluster);
  }
  return result;
}

ValidateResult validate(const ValidateOptions& options) {
  Progress silent;
  return validate(options, silent);
}

}  // namespace envpack
