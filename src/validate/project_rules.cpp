// Whether a base has come with its project.
#include "validate/rules.hpp"

namespace envpack::validation {
namespace {

constexpr CodeInfo kProjectCodes[] = {
    {Code::project_mismatch, "project-mismatch", Severity::error,
     "A project's archive works only with the base that was packed together with it.",
     "ModuleNotFoundError",
     "give the base as the archive, and the file from the same `pack --project-output` as "
     "--project"},
    {Code::project_missing, "project-missing", Severity::error,
     "This is a base: its editable packages are in a project's archive, which was not given.",
     "ModuleNotFoundError", "add --project PATH, with the file that `pack --project-output` wrote"},
};

void check_project_archive(RuleContext& context) {
  const Facts& facts = *context.job.project;
  const auto mismatch = [&](const char* detail) {
    context.report({Code::project_mismatch, facts.file_name, detail});
  };
  if (!facts.damage.empty())
    return context.report({Code::corrupt_stream, facts.file_name, facts.damage});
  const auto& manifest = context.project->manifest();
  if (!manifest || manifest->part != archive::Part::project)
    return mismatch("it is not a project's archive");
  if (context.tree.base_id().empty())
    return mismatch("the other archive is whole, and takes no project");
  if (context.tree.base_id() != context.project->base_id())
    return mismatch("it was packed with another base");
  RuleContext own{facts, *context.project, context.job};
  kUnpackRules.check(own);
  for (Finding& finding : own.result.findings) context.report(std::move(finding));
}

void check_project(RuleContext& context) {
  if (context.project != nullptr) return check_project_archive(context);
  const auto& manifest = context.tree.manifest();
  if (manifest && manifest->part == archive::Part::base) context.report({Code::project_missing});
}

}  // namespace

const RuleSet kProjectRules{kProjectCodes, check_project};

}  // namespace envpack::validation
