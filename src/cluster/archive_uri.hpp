#pragma once

#include <string>

#include "envpack/submit.hpp"

// How an archive is named in spark-submit's --archives: URI#alias.
namespace envpack::cluster {

/// ARCHIVE[#alias], as a user types it or copies it from a command.
struct ArchiveArgument {
  explicit ArchiveArgument(const std::string& argument);

  std::string path;  ///< Or a remote URI.
  std::string alias;
};

/// Such as "hdfs". Empty for a path.
std::string_view scheme_of(std::string_view location);
bool is_remote(const Shipment& shipment);

/// The archive with its alias, and then any project, as items of --archives.
std::vector<std::string> archive_arguments(const Shipment& shipment);
/// The directory that an item of --archives is unpacked into, and the item's file name.
std::string directory_of_argument(std::string_view argument);
std::string file_name_of_argument(std::string_view argument);

}  // namespace envpack::cluster
