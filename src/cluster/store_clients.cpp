#include <fmt/format.h>
#include <fmt/ranges.h>
#include <boost/filesystem/operations.hpp>

#include "base/entry_path.hpp"
#include "base/process.hpp"
#include "base/quote.hpp"
#include "base/staged_directory.hpp"
#include "base/text.hpp"
#include "cluster/archive_uri.hpp"
#include "cluster/store.hpp"

namespace envpack::cluster {
namespace {

using Words = std::vector<std::string>;

/// How far a process has got in a file that it has open. 0 if there is no telling.
std::uint64_t position_in(const fs::path& file, pid_t process) {
  const fs::path top = fmt::format("/proc/{}", process);
  std::uint64_t position = 0;
  try {
    for (const std::string& number : list_directory(top / "fd")) {
      boost::system::error_code closed;
      if (!fs::equivalent(top / "fd" / number, file, closed)) continue;
      const std::string details = read_file(top / "fdinfo" / number);
      const auto fields = words(details);  // It starts with "pos:".
      if (fields.size() > 1)
        position = std::max<std::uint64_t>(position, parse_integer(fields[1]).value_or(0));
    }
  } catch (const Error&) {
    return position;  // It has closed the file, or ended.
  }
  return position;
}

/// A program, with the words that start each of its commands.
class Client {
 public:
  Client(Words start, Progress& progress) : start_(std::move(start)), progress_(progress) {}

  /// Shows progress through `file`, if there is one.
  Finished run(const Words& more, const fs::path& file = {}) const {
    Command command{start_, own_variables(), "."};
    command.arguments.insert(command.arguments.end(), more.begin(), more.end());
    command.merge_errors = true;
    command.patience = std::chrono::hours(24);
    const std::uint64_t size = is_file(file) ? fs::file_size(file) : 0;
    if (!file.empty())
      command.while_silent = [&](pid_t process) {
        progress_.update(position_in(file, process), size);
      };
    return run_command(command);
  }

  void require(const Finished& finished, const std::string& what) const {
    if (finished.status == 0) return;
    std::vector<std::string_view> said = lines(finished.output);
    std::erase_if(said, [](std::string_view line) {
      return trim(line).empty() || line.starts_with("\tat ") || contains(line, " INFO ") ||
             contains(line, "NativeCodeLoader") || line.starts_with("Picked up ") ||
             line.starts_with("Using Spark's default");
    });
    const std::string message = fmt::format(
        "{}", fmt::join(std::span(said).last(std::min<std::size_t>(said.size(), 8)), " | "));
    const std::string cause =
        fmt::format("{} exited with {}: {}", name_of(start_[0]), finished.status, message);
    if (contains(finished.output, "No FileSystem for scheme") ||
        contains(finished.output, "ClassNotFoundException"))
      throw UnknownScheme(what, cause,
                          "install Hadoop's connector for it, or aws, gcloud or rclone");
    throw Error(what, cause);
  }

 private:
  Words start_;
  Progress& progress_;
};

/// From the lines of a listing that end in a name, and have its size in the word at `size_at`.
Store::Sizes sizes_in_listing(std::string_view listing, const Words& names, std::size_t size_at) {
  Store::Sizes sizes;
  for (const std::string_view line : lines(listing)) {
    const auto fields = words(line);
    const auto size = fields.size() > size_at + 1 ? parse_integer(fields[size_at]) : std::nullopt;
    const std::string name(size ? name_of(fields.back()) : "");
    if (size && std::ranges::count(names, name) > 0)
      sizes[name] = static_cast<std::uint64_t>(*size);
  }
  return sizes;
}

std::string temporary_uri_beside(const std::string& uri) {
  return uri.substr(0, uri.rfind('/') + 1) + temporary_name_beside("/a").filename().string();
}

class HadoopStore : public Store {
 public:
  HadoopStore(Words start, const Properties& settings, Progress& progress)
      : client_(with_settings(std::move(start), settings), progress) {}

  // Each command starts a JVM, so this one also asks whether the directory exists.
  Sizes sizes_in(const std::string& directory, const Words& names) override {
    Words command = {"-stat", "%b %F %n", directory};
    for (const std::string& name : names) command.push_back(directory + name);
    const Finished listed = client_.run(command);
    if (!contains(listed.output, "No such file or directory"))
      client_.require(listed, "cannot look in " + directory);
    if (!contains(listed.output, " directory ") && !is_object_store(directory))
      client_.require(client_.run({"-mkdir", "-p", directory}), "cannot create " + directory);
    return sizes_in_listing(listed.output, names, 0);
  }

  // By itself, -put writes to a name that two uploads of one file would share.
  void put(const fs::path& file, const std::string& uri, bool replaces) override {
    const std::string what = "cannot upload " + uri;
    const std::string source = "file://" + percent_encode(file.string());
    if (is_object_store(uri))
      return client_.require(client_.run({"-put", "-f", "-d", source, uri}, file), what);
    const std::string temporary = temporary_uri_beside(uri);
    Finished finished = client_.run({"-put", source, temporary}, file);
    if (finished.status == 0 && replaces) client_.run({"-rm", "-f", "-skipTrash", uri});
    if (finished.status == 0) finished = client_.run({"-mv", temporary, uri});
    if (finished.status == 0) return;
    client_.run({"-rm", "-f", "-skipTrash", temporary});
    // Another upload may have come first.
    const std::string name(name_of(uri));
    if (sizes_in(uri.substr(0, uri.size() - name.size()), {name})[name] != fs::file_size(file))
      client_.require(finished, what);
  }

  void get(const std::string& uri, const fs::path& file) override {
    client_.require(client_.run({"-get", uri, "file://" + percent_encode(file.string())},
                                file.string() + "._COPYING_"),
                    "cannot fetch " + uri);
  }

 private:
  /// An object appears only once it is whole, and renaming one would copy it.
  static bool is_object_store(std::string_view uri) {
    return is_one_of(scheme_of(uri), {"s3", "s3a", "gs"});
  }

  // In a private file, since the settings may be credentials.
  Words with_settings(Words start, const Properties& settings) const {
    std::string xml = "<configuration>\n";
    for (const auto& [key, value] : settings)
      xml += fmt::format("<property><name>{}</name><value>{}</value></property>\n", xml_text(key),
                         xml_text(value));
    Output file(scratch_.path() / "settings.xml", OnExisting::refuse);
    file.write(xml + "</configuration>\n");
    file.publish();
    start.insert(start.end(), {"-conf", (scratch_.path() / "settings.xml").string()});
    return start;
  }

  StagedDirectory scratch_ = StagedDirectory::scratch_in(fs::temp_directory_path());
  Client client_;
};

/// A client of an object store, or rclone, which also never shows a part of a file.
struct CloudTool {
  std::string_view program;
  Words list;
  std::size_t size_at;  ///< In each line of the list.
  std::string_view says_if_missing;
  Words copy;
  /// The starts of the URIs that it takes, each with the start that it needs instead.
  std::vector<std::pair<std::string_view, std::string_view>> starts;
};

const CloudTool kCloudTools[] = {
    {"aws",
     {"s3", "ls"},
     2,
     "",
     {"s3", "cp", "--only-show-errors"},
     {{"s3://", "s3://"}, {"s3a://", "s3://"}}},
    {"gcloud",
     {"storage", "ls", "--long"},
     0,
     "matched no objects",
     {"storage", "cp"},
     {{"gs://", "gs://"}}},
    {"rclone",
     {"lsl"},
     0,
     "not found",
     {"copyto", "--s3-no-check-bucket"},
     {{"s3://", ":s3,env_auth:"}, {"s3a://", ":s3,env_auth:"}, {"gs://", ":gcs,env_auth:"}}},
};

class CloudStore : public Store {
 public:
  CloudStore(const fs::path& program, const CloudTool& tool, Progress& progress)
      : client_({program.string()}, progress), tool_(tool) {}

  Sizes sizes_in(const std::string& directory, const Words& names) override {
    Sizes sizes;
    for (const std::string& name : names) {
      Words command = tool_.list;
      command.push_back(spelled(directory + name));
      const Finished listed = client_.run(command);
      const bool is_missing = tool_.says_if_missing.empty()
                                  ? trim(listed.output).empty()
                                  : contains(listed.output, tool_.says_if_missing);
      if (!is_missing) client_.require(listed, "cannot look in " + directory);
      sizes.merge(sizes_in_listing(listed.output, {name}, tool_.size_at));
    }
    return sizes;
  }

  void put(const fs::path& file, const std::string& uri, bool /*replaces*/) override {
    copy(file.string(), spelled(uri), file, "cannot upload " + uri);
  }

  void get(const std::string& uri, const fs::path& file) override {
    copy(spelled(uri), file.string(), file, "cannot fetch " + uri);
    if (!is_file(file)) throw Error("cannot fetch " + uri, "there is no such file");
  }

 private:
  std::string spelled(const std::string& uri) const {
    for (const auto& [start, needed] : tool_.starts) {
      if (uri.starts_with(start))
        return std::string(needed) + percent_decode(uri.substr(start.size()));
    }
    return uri;
  }

  void copy(const std::string& from, const std::string& to, const fs::path& file,
            const std::string& what) const {
    Words command = tool_.copy;
    command.insert(command.end(), {from, to});
    client_.require(client_.run(command, file), what);
  }

  Client client_;
  const CloudTool& tool_;
};

/// A file system that the nodes also have.
class SharedDirectory : public Store {
 public:
  explicit SharedDirectory(Progress& progress) : progress_(progress) {}

  Sizes sizes_in(const std::string& directory, const Words& names) override {
    Sizes sizes;
    for (const std::string& name : names) {
      if (is_file(path_of(directory + name)))
        sizes[name] = fs::file_size(path_of(directory + name));
    }
    return sizes;
  }

  void put(const fs::path& file, const std::string& uri, bool replaces) override {
    const NewDirectories directories(path_of(uri).parent_path());
    try {
      copy(file, path_of(uri), replaces ? OnExisting::replace : OnExisting::refuse);
    } catch (const Error&) {
      // Another upload may have come first.
      if (!is_file(path_of(uri)) || fs::file_size(path_of(uri)) != fs::file_size(file)) throw;
    }
  }

  void get(const std::string& uri, const fs::path& file) override {
    copy(path_of(uri), file, OnExisting::refuse);
  }

 private:
  static fs::path path_of(const std::string& uri) {
    return absolute_path(percent_decode(uri.substr(uri.find(':') + 1)));
  }

  void copy(const fs::path& from, const fs::path& to, OnExisting on_existing) {
    const File source = File::open(from.string());
    Output output(to, on_existing);
    for_each_block(reader_of(source), [&](std::string_view block) {
      output.write(block);
      progress_.update(output.size(), static_cast<std::uint64_t>(source.status().st_size));
    });
    output.publish();
  }

  Progress& progress_;
};

/// The command that starts Hadoop's shell. Empty if there is neither Spark nor Hadoop.
Words hadoop_shell(const SparkInstallation& spark) {
  const std::string path = environment_variable("PATH");
  // Behind a wrapper script, it is the wrapper for hadoop that knows the cluster's settings.
  const auto hadoop = find_program("hadoop", path);
  auto spark_class = find_program("spark-class", (spark.home / "bin").string() + ":" + path);
  if (hadoop && (!spark_class || !spark.is_stock)) return {hadoop->string(), "fs"};
  return spark_class ? Words{spark_class->string(), "org.apache.hadoop.fs.FsShell"} : Words();
}

}  // namespace

void with_store(const std::string& uri, const HadoopSettings& settings, Progress& progress,
                const std::function<void(Store&)>& work) {
  if (scheme_of(uri) == "file") {
    SharedDirectory store(progress);
    return work(store);
  }
  const bool is_rclone_remote = scheme_of(uri).empty();
  std::exception_ptr failure = std::make_exception_ptr(
      Error("cannot reach " + uri, "no client for it is installed",
            is_rclone_remote ? "install rclone"
                             : "put spark-submit or hadoop on PATH, or for s3:// and gs:// one of "
                               "aws, gcloud and rclone"));
  const SparkInstallation spark = is_rclone_remote ? SparkInstallation() : examine_spark();
  if (const Words shell = is_rclone_remote ? Words() : hadoop_shell(spark); !shell.empty()) {
    try {
      HadoopStore store(
          shell, settings ? *settings : hadoop_settings_in(read_properties(spark.defaults_file)),
          progress);
      return work(store);
    } catch (const UnknownScheme&) {
      failure = std::current_exception();
    }
  }
  for (const CloudTool& tool : kCloudTools) {
    const auto program = find_program(std::string(tool.program), environment_variable("PATH"));
    const bool takes_it = is_rclone_remote
                              ? tool.program == "rclone"
                              : std::ranges::any_of(tool.starts, [&](const auto& start) {
                                  return uri.starts_with(start.first);
                                });
    if (!program || !takes_it) continue;
    CloudStore store(*program, tool, progress);
    return work(store);
  }
  std::rethrow_exception(failure);
}

}  // namespace envpack::cluster
