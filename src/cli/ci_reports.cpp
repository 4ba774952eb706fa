#include <fmt/format.h>

#include "base/quote.hpp"
#include "base/text.hpp"
#include "cli/render.hpp"

namespace envpack::cli {
namespace {

std::string one_line(const Finding& finding) {
  const CodeInfo& info = describe(finding.code);
  std::string text = fmt::format("{}: {}", render_case(finding), info.cause);
  if (!finding.symptom.empty())
    text += fmt::format(" The cluster would show: {}.", printable(finding.symptom));
  if (!finding.fix.empty()) text += fmt::format(" Fix: {}", printable(finding.fix));
  return text;
}

}  // namespace

std::string render_github(std::span<const Finding> findings) {
  std::string text;
  for (const Finding& finding : findings) {
    text += fmt::format("::{} title=envpack {}::{}\n",
                        finding.severity == Severity::note ? "notice" : to_string(finding.severity),
                        describe(finding.code).name, replace_all(one_line(finding), "%", "%25"));
  }
  return text;
}

std::string render_junit(std::string_view archive, std::span<const Finding> findings,
                         Severity failing) {
  std::string cases =
      findings.empty() ? "  <testcase classname=\"envpack\" name=\"validate\"/>\n" : "";
  std::size_t failures = 0;
  for (const Finding& finding : findings) {
    const bool fails = finding.severity >= failing;
    failures += fails ? 1 : 0;
    const std::string message = xml_text(one_line(finding));
    cases += fmt::format(
        "  <testcase classname=\"envpack.{}\" name=\"{}\">\n    {}\n  </testcase>\n",
        describe(finding.code).name, xml_text(render_case(finding)),
        fails
            ? fmt::format(R"(<failure type="{}" message="{}"/>)", to_string(finding.severity),
                          message)
            : fmt::format("<system-out>{}: {}</system-out>", to_string(finding.severity), message));
  }
  return fmt::format(
      "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<testsuite name=\"{}\" tests=\"{}\" "
      "failures=\"{}\">\n{}</testsuite>\n",
      xml_text(archive), std::max<std::size_t>(findings.size(), 1), failures, cases);
}

}  // namespace envpack::cli
