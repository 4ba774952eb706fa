#include "base/entry_path.hpp"
#include "base/process.hpp"
#include "base/text.hpp"
#include "envpack/format.hpp"
#include "envpack/submit.hpp"

namespace envpack {
namespace {

using enum SubmitTarget::Delivery;

std::string location_of(const std::string& archive, const std::string& uri) {
  if (uri.empty()) return absolute_path(archive).string();
  if (contains(uri, '#'))
    throw UsageError("cannot use " + uri, "it holds a #", "give the alias as ARCHIVE#alias");
  if (lowercase(uri).starts_with("local:")) {
    throw UsageError("cannot use " + uri, "Spark neither distributes nor unpacks a local: archive",
                     "leave out --uri, or use file: for a file system that every node has");
  }
  if (uri.ends_with('/')) return uri + std::string(name_of(archive));
  if (format_of_file_name(uri) != format_of_file_name(archive)) {
    throw UsageError("cannot use " + uri, "a cluster picks the unpacker by the suffix",
                     "keep the archive's suffix; a directory's URI ends with /");
  }
  return uri;
}

/// Empty if the user gave a version, or nothing.
std::string named_driver_python(const std::string& given) {
  if (contains(given, '/')) return absolute_path(expand_home(given)).string();
  return find_program(given, environment_variable("PATH")).value_or("").string();
}

}  // namespace

ShipResult prepare_shipment(const ShipOptions& options, const SubmitTarget& target,
                            Progress& progress) {
  const std::string archive = options.archive.string();
  if (archive == "-" || (is_folder(archive) && target.delivery != in_place)) {
    throw UsageError("cannot ship " + archive, "a cluster needs an archive file",
                     "make one with `envpack pack`");
  }
  const std::string location = location_of(archive, options.uri);
  ValidateOptions validating{archive, options.alias, options.cluster, true};
  if (!validating.cluster.kind) validating.cluster.kind = target.kind;
  ValidateResult checked = validate(validating, progress);
  if (target.delivery == preinstalled && checked.requirements.destination.empty()) {
    throw UsageError("cannot use " + archive + " as a parcel", "it has no fixed destination",
                     "pack with --format parcel");
  }
  // `adapt` takes a format that Spark does not unpack for the user's choice. Here it is a mistake.
  for (Finding& finding : checked.findings) {
    if (target.delivery == unpacked_by_cluster &&
        (finding.code == Code::format_not_unpacked || finding.code == Code::suffix_mismatch))
      finding.severity = Severity::error;
  }
  if (count(checked.findings, Severity::error) > 0) return {std::move(checked)};

  Shipment shipment{location, checked.alias.empty() ? "environment" : checked.alias,
                    checked.interpreter, "", options.upload_path};
  if (target.delivery == preinstalled) {
    shipment.driver_python = checked.requirements.destination + "/bin/python";
  } else if (target.has_local_driver && !checked.interpreter.empty()) {
    shipment.driver_python = named_driver_python(options.cluster.driver_python);
    if (shipment.driver_python.empty() || target.delivery == in_place)
      shipment.unpacked_python =
          (unpack_to_cache(archive, progress) / checked.interpreter).string();
    if (shipment.driver_python.empty()) shipment.driver_python = shipment.unpacked_python;
  }
  return {std::move(checked), std::move(shipment)};
}

}  // namespace envpack
