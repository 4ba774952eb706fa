// What goes wrong while a cluster unpacks the archive.
#include <fmt/format.h>
#include <fmt/ranges.h>
#include <algorithm>
#include <ctime>

#include "base/text.hpp"
#include "validate/judgement.hpp"

namespace envpack {
namespace {

constexpr std::string_view kTarExitCode =
    "Download and unpack failed: Process exited with exit code 2";
constexpr std::string_view kNothingUnpacked = "chmod: cannot access: No such file or directory";

/// Gives a finding the messages of the clusters in question. An empty one is left out.
Finding with_symptoms(const Judgement& judgement, Finding finding,
                      const std::function<std::string_view(const Cluster&)>& symptom_on) {
  std::vector<std::string_view> symptoms;
  for (const Cluster& cluster : judgement.clusters) {
    const std::string_view symptom = symptom_on(cluster);
    if (!symptom.empty() && std::ranges::count(symptoms, symptom) == 0) symptoms.push_back(symptom);
  }
  finding.symptom = fmt::format("{}", fmt::join(symptoms, "; "));
  return finding;
}

Finding as_tar_failure(const Judgement& judgement, const Finding& finding) {
  return with_symptoms(judgement, finding, [&](const Cluster& cluster) {
    return cluster.has(Unpacker::hides_tar_errors) ? kTarExitCode : describe(finding.code).symptom;
  });
}

std::string_view symptom_of_other_content(Format named, const Cluster& cluster) {
  if (named == Format::zip)
    return cluster.has(Unpacker::streams_zip_with_jdk) ? kNothingUnpacked : "ZipException";
  if (cluster.has(Unpacker::hides_tar_errors)) return kTarExitCode;
  return named == Format::tar && cluster.has(Unpacker::mangles_plain_tar)
             ? "MalformedInputException"
             : "tar: This does not look like a tar archive";
}

/// One finding for all entries of a kind: it names the first, and counts the rest.
std::optional<Finding> finding_for_all(const Facts& facts, Code code,
                                       const std::function<bool(const EntryFacts&)>& is_case,
                                       std::ptrdiff_t fewest = 1) {
  const auto count = std::ranges::count_if(facts.entries, is_case);
  if (count < fewest) return std::nullopt;
  return Finding{code, std::ranges::find_if(facts.entries, is_case)->header.path,
                 count == 1 ? "" : fmt::format("and {} more", count - 1)};
}

void check_suffix(Judgement& judgement) {
  const Facts& facts = judgement.facts;
  judgement.report_where(Unpacker::takes_no_archives, {Code::spark_takes_no_archives, "",
                                                       "Spark " + judgement.options.cluster.spark});
  if (judgement.is_unpacked() || facts.format == Format::directory) return;
  const auto named = judgement.is_jar() ? Format::zip : format_of_file_name(facts.file_name);
  if (named == Format::tar_gz || named == Format::tar || named == Format::zip) {
    judgement.report(with_symptoms(
        judgement,
        {Code::suffix_mismatch, facts.file_name,
         fmt::format("it holds a {}", to_string(facts.format))},
        [&](const Cluster& cluster) { return symptom_of_other_content(*named, cluster); }));
  } else {
    judgement.report({Code::format_not_unpacked, facts.file_name,
                      facts.file_name.empty() ? std::string(to_string(facts.format)) : ""});
  }
}

/// GNU tar gives a directory its final mode as soon as an entry outside it comes.
void check_read_only_directories(Judgement& judgement) {
  std::vector<std::string> open;
  std::set<std::string, std::less<>> closed;
  for (const EntryFacts& entry : judgement.facts.entries) {
    const bool is_read_only =
        entry.header.type == EntryType::directory && (entry.header.mode & 0200) == 0;
    if (!is_read_only && open.empty() && closed.empty()) continue;
    const std::string path = normalize_path(entry.header.path).value_or("");
    for (; !open.empty() && !is_under(path, open.back()); open.pop_back())
      closed.insert(open.back());
    if (closed.contains(parent_of(path)) && !path.empty()) {
      judgement.report_where(
          [&](const Cluster& cluster) {
            return judgement.facts.format != Format::tar ||
                   !cluster.has(Unpacker::mangles_plain_tar);
          },
          as_tar_failure(judgement, {Code::read_only_directory, std::string(parent_of(path)),
                                     "its entry " + path + " comes later"}));
    }
    if (is_read_only && !path.empty()) open.push_back(path);
  }
}

void check_tar(Judgement& judgement) {
  constexpr std::ptrdiff_t kWarningsThatFillAPipe = 500;
  const Facts& facts = judgement.facts;
  check_read_only_directories(judgement);
  if (auto finding = finding_for_all(facts, Code::foreign_owner, [](const EntryFacts& entry) {
        return entry.storage.has_foreign_owner;
      })) {
    judgement.report_where(Unpacker::may_be_root_without_chown, *finding);
  }
  const auto draws_warning = [now = std::time(nullptr)](const EntryFacts& entry) {
    return entry.storage.has_extended_attributes || entry.storage.time > now;
  };
  if (auto finding =
          finding_for_all(facts, Code::tar_warnings, draws_warning, kWarningsThatFillAPipe)) {
    judgement.report_where(Unpacker::stalls_on_tar_warnings, *finding);
  }
}

void check_zip_links(Judgement& judgement) {
  const auto is_link = [](const Landed::Node* node) { return node->type() == EntryType::symlink; };
  const Landed::Node* started = judgement.landed.find(judgement.started);
  std::optional<Finding> finding = finding_for_all(
      judgement.facts, Code::zip_symlink,
      [](const EntryFacts& entry) { return entry.header.type == EntryType::symlink; });
  if (!finding) return;
  for (const Landed::Node& node : judgement.landed.nodes()) {
    if (!is_link(&node) || !judgement.needed_to_start.contains(&node) ||
        finding->severity == Severity::error)
      continue;
    finding->severity = Severity::error;
    finding->path = started != nullptr && is_link(started) ? started->path : node.path;
    if (finding->path != judgement.started)
      finding->symptom =
          is_under(judgement.started, node.path) ? "error=20, Not a directory" : "file too short";
  }
  // The shell takes the link's text for a script, and runs the node's program of that name.
  if (finding->severity == Severity::error && finding->path == judgement.started) {
    finding = with_symptoms(judgement, *finding, [&](const Cluster& cluster) {
      return cluster.has(judgement.is_jar() ? Unpacker::loses_jar_modes : Unpacker::loses_zip_modes)
                 ? "error=13, Permission denied"
                 : "a job that hangs in the node's own Python";
    });
  }
  judgement.report_where(Unpacker::loses_zip_links, *finding);
}

void check_zip_descriptors(Judgement& judgement) {
  const Facts& facts = judgement.facts;
  if (auto finding = finding_for_all(
          facts, Code::zip_stored_descriptor,
          [](const EntryFacts& entry) { return entry.storage.is_stored_with_descriptor; })) {
    judgement.report_where(
        Unpacker::rejects_stored_descriptor,
        with_symptoms(judgement, *finding, [](const Cluster& cluster) -> std::string_view {
          if (!cluster.has(Unpacker::rejects_stored_descriptor)) return "";
          return cluster.has(Unpacker::streams_zip_with_jdk)
                     ? describe(Code::zip_stored_descriptor).symptom
                     : "UnsupportedZipFeatureException: Unsupported feature data descriptor";
        }));
  }
  const auto is_zip64 = [](const EntryFacts& entry) {
    return entry.storage.has_needless_zip64_descriptor;
  };
  if (auto finding = finding_for_all(facts, Code::zip64_descriptor, is_zip64)) {
    // The misread sizes of an empty entry happen to be right, and the next header is missed.
    const auto first = std::ranges::find_if(facts.entries, is_zip64);
    if (first->header.type == EntryType::directory || first->header.size == 0) {
      finding->symptom =
          first == facts.entries.begin() && first->header.type == EntryType::directory
              ? kNothingUnpacked
              : "nothing, but every later entry is missing";
    }
    judgement.report_where(Unpacker::rejects_small_zip64_descriptor, *finding);
  }
}

void check_zip(Judgement& judgement) {
  const Facts& facts = judgement.facts;
  check_zip_links(judgement);
  check_zip_descriptors(judgement);
  const auto is_not_ascii = [](const EntryFacts& entry) {
    return std::ranges::any_of(entry.header.path, [](char c) { return (c & 0x80) != 0; });
  };
  if (auto finding = finding_for_all(facts, Code::zip_non_ascii_name, is_not_ascii))
    judgement.report(*finding);

  std::unordered_set<std::string_view> filled;
  for (const Landed::Node& node : judgement.landed.nodes()) filled.insert(parent_of(node.path));
  const auto is_empty = [&](const EntryFacts& entry) {
    return entry.header.type == EntryType::directory &&
           !filled.contains(normalize_path(entry.header.path).value_or(""));
  };
  if (auto finding = finding_for_all(facts, Code::zip_empty_directory, is_empty))
    judgement.report(*finding);
}

void check_digests(Judgement& judgement) {
  const Landed& landed = judgement.landed;
  // conda-unpack changes files on purpose.
  if (!landed.manifest() || landed.follow_in_root(kRootsPath) != nullptr) return;
  const Landed::Node* list = landed.follow_in_root(kDigestsPath);
  if (list == nullptr)
    return judgement.report({Code::digest_mismatch, std::string(kDigestsPath), "missing"});
  const auto digest_of = [&](const std::string& path) {
    const Landed::Node* node = landed.find(join_path(landed.root(), path));
    return node != nullptr && node->type() == EntryType::file ? &node->entry->digest : nullptr;
  };
  for (const std::string& path : paths_that_differ(list->content().text, digest_of)) {
    judgement.report(
        {Code::digest_mismatch, path, digest_of(path) == nullptr ? "missing" : "changed"});
  }
}

}  // namespace

void check_unpacking(Judgement& judgement) {
  const Format format = judgement.facts.format;
  for (Finding finding : judgement.landed.findings()) {
    const bool is_fatal = finding.code == Code::duplicate_entry && format == Format::zip &&
                          judgement.clusters[0].has(Unpacker::rejects_zip_duplicates);
    if (is_fatal) finding.severity = Severity::error;
    if (finding.code == Code::hard_link_order) finding = as_tar_failure(judgement, finding);
    judgement.report(std::move(finding));
  }
  check_suffix(judgement);
  check_digests(judgement);
  if (format == Format::zip) {
    check_zip(judgement);
  } else if (format != Format::directory) {
    check_tar(judgement);
  }
}

}  // namespace envpack
