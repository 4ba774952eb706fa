#include "validate/judgement.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <algorithm>

#include "base/text.hpp"
#include "validate/identify.hpp"

namespace envpack {
namespace {

/// How grave a finding is if the user has chosen what causes it.
std::optional<Severity> severity_if_deliberate(const Finding& finding, const Judgement& judgement) {
  const ClusterOptions& cluster = judgement.options.cluster;
  if (finding.code == Code::python_unsupported && cluster.spark.empty()) return Severity::warning;
  if (cluster.kind || !cluster.spark.empty() || !cluster.hadoop.empty()) return std::nullopt;
  const bool ours = judgement.landed.manifest().has_value();
  switch (finding.code) {
    case Code::format_not_unpacked:
    case Code::fixed_destination:
    case Code::no_interpreter: return Severity::note;
    case Code::suffix_mismatch: return Severity::warning;
    case Code::interpreter_outside:
    case Code::venv_home: return ours ? std::optional(Severity::note) : std::nullopt;
    default: return std::nullopt;
  }
}

}  // namespace

void Judgement::report_where(const std::function<bool(const Cluster&)>& is_hit, Finding finding) {
  std::vector<std::string_view> hit;
  for (const Cluster& cluster : clusters) {
    if (is_hit(cluster)) hit.push_back(cluster.name);
  }
  if (hit.empty()) return;
  if (hit.size() < clusters.size()) {
    finding.severity = std::min(finding.severity, Severity::warning);
    finding.detail +=
        fmt::format("{}on {}", finding.detail.empty() ? "" : "; ", fmt::join(hit, ", "));
  }
  report(std::move(finding));
}

void Judgement::report_where(Unpacker::Trait trait, Finding finding) {
  report_where([trait](const Cluster& cluster) { return cluster.has(trait); }, std::move(finding));
}

bool Judgement::is_jar() const {
  return lowercase(facts.file_name).ends_with(".jar");
}

bool Judgement::is_unpacked() const {
  const auto named = is_jar()                  ? Format::zip
                     : facts.file_name.empty() ? facts.format
                                               : format_of_file_name(facts.file_name);
  return named == facts.format &&
         (named == Format::tar_gz || named == Format::tar || named == Format::zip);
}

void waive_and_merge(std::vector<Finding>& findings, const ClusterOptions& options) {
  std::set<std::pair<Code, std::string>> seen;
  std::erase_if(findings, [&](const Finding& finding) {
    return std::ranges::count(options.ignore, finding.code) > 0 ||
           !seen.emplace(finding.code, finding.path.empty() ? finding.detail : finding.path).second;
  });
}

ValidateResult judge(const Facts& facts, const ValidateOptions& options) {
  const Landed landed(facts);
  Judgement judgement{facts, landed, options, possible_clusters(options.cluster)};
  ValidateResult& result = judgement.result;
  result = {identify_environment(landed),
            {},
            describe_clusters(options.cluster),
            options.alias,
            find_interpreter(landed)};
  result.requirements = {result.environment.platform, result.environment.python};
  if (landed.manifest()) {
    if (result.alias.empty()) result.alias = landed.manifest()->alias;
    result.requirements.destination = landed.manifest()->destination;
  }

  if (facts.damage.empty()) {
    for (const auto rule :
         {check_launch, check_libraries, check_unpacking, check_versions, check_content})
      rule(judgement);
  } else {
    // Whatever seems to be missing may lie in the part that could not be read.
    judgement.report({Code::corrupt_stream, "", facts.damage});
    std::ranges::copy_if(landed.findings(), std::back_inserter(result.findings),
                         [](const Finding& finding) { return describe(finding.code).is_safety; });
  }
  for (Finding& finding : result.findings) {
    const auto lowered = options.adapt ? severity_if_deliberate(finding, judgement) : std::nullopt;
    finding.severity = std::min(finding.severity, lowered.value_or(finding.severity));
  }
  waive_and_merge(result.findings, options.cluster);
  return std::move(result);
}

}  // namespace envpack
