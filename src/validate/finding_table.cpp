// The one table behind the reports, `envpack explain` and docs/findings.md. A name, once released,
// is permanent.
#include <algorithm>

#include "base/text.hpp"
#include "envpack/finding.hpp"

namespace envpack {
namespace {

using enum Severity;

constexpr std::string_view kNoFile = "error=2, No such file or directory";
constexpr std::string_view kNoPermission = "error=13, Permission denied";
constexpr std::string_view kRepair = "envpack pack -p ARCHIVE -o fixed.tar.gz";

constexpr CodeInfo kCodes[] = {
    {Code::activation_not_captured, "activation-not-captured", warning,
     "The variables that an activation script exports are not set in the archive.", "",
     "repair the script, or set the variables with spark.executorEnv.NAME"},
    {Code::bytecode_left_out, "bytecode-left-out", note,
     "Bytecode that was already stale on disk was left out. Each worker compiles those modules "
     "when it imports them.",
     "", "pack with --compile"},
    {Code::bytecode_not_compiled, "bytecode-not-compiled", note,
     "The environment's Python was not run, so files that envpack added or rewrote have no "
     "bytecode. Each worker compiles them when it imports them.",
     "", "pack on a machine that can run the environment"},
    {Code::conda_placeholder, "conda-placeholder", warning,
     "Files hold conda's placeholder where their prefix should be. conda-unpack would replace it, "
     "but no cluster runs that.",
     "CERTIFICATE_VERIFY_FAILED, ZoneInfoNotFoundError, or another missing file", kRepair},
    {Code::corrupt_stream, "corrupt-stream", error,
     "The archive is damaged or cut short. Spark and YARN do not notice that in a tar.gz, and run "
     "what is left.",
     "often nothing, or any error at all", "fetch or pack it again", true},
    {Code::credentials, "credentials", warning,
     "A URL holds a password or a token, which every node and every reader of the archive would "
     "get.",
     "", "revoke it, then: envpack pack -p ARCHIVE -o fixed.tar.gz", true},
    {Code::crlf_shebang, "crlf-shebang", warning,
     "A script's first line ends in a carriage return, which becomes part of the interpreter's "
     "name.",
     kNoFile, "convert the script to Unix line ends"},
    {Code::digest_mismatch, "digest-mismatch", error, "A file is not as envpack packed it.",
     "often nothing, or any error at all",
     "fetch the archive again, or change the environment and pack that"},
    {Code::directory_not_searchable, "directory-not-searchable", error,
     "A directory on the way to the interpreter has no execute bit.", kNoPermission, kRepair},
    {Code::duplicate_entry, "duplicate-entry", warning,
     "Two entries have one name. Most unpackers keep the later; Flink refuses such a zip.",
     "on Flink, IOException: Create file failed", kRepair},
    {Code::editable_embedded, "editable-embedded", note,
     "An editable install was packed as ordinary code: these packages, and nothing else of its "
     "project.",
     "", ""},
    {Code::files_missing, "files-missing", warning,
     "Files that a package installed are no longer on disk. The environment is packed as it is.",
     "", "reinstall the package if the job needs them, or pass --ignore-missing-files"},
    {Code::fixed_destination, "fixed-destination", warning,
     "The archive was packed for one destination, and a cluster unpacks it somewhere else.",
     "CERTIFICATE_VERIFY_FAILED, ZoneInfoNotFoundError, or another missing file",
     "unpack it at that path on every node, or pack without --dest-prefix"},
    {Code::foreign_owner, "foreign-owner", warning,
     "Entries belong to a user other than root. tar fails on those when it runs as root without "
     "CAP_CHOWN, as in a hardened container.",
     "Cannot change ownership: Operation not permitted", kRepair},
    {Code::format_not_unpacked, "format-not-unpacked", error,
     "Spark and YARN unpack only names that end in .tar.gz, .tgz, .zip, .tar or .jar. They copy "
     "any other file as it is.",
     "error=20, Not a directory", kRepair},
    {Code::glibc_too_old, "glibc-too-old", error,
     "A file needs a newer C library than the nodes have.", "version `GLIBC_X.Y' not found",
     "build on a system no newer than the nodes, or use conda with CONDA_OVERRIDE_GLIBC set to "
     "their version"},
    {Code::glibcxx_too_old, "glibcxx-too-old", warning,
     "A file needs a newer C++ library than the one that it will load.",
     "version `GLIBCXX_3.4.N' not found",
     "install a newer libstdcxx in the environment, or build on a system no newer than the nodes"},
    {Code::hard_link_order, "hard-link-order", error,
     "A hard link comes before the file that it shares, or that file is missing.",
     "tar: Cannot hard link: No such file or directory",
     "make the archive again from the environment"},
    {Code::import_failed, "import-failed", error,
     "A module could not be imported from the unpacked archive.", "ImportError",
     "install it in the environment, or mend what it needs"},
    {Code::interpreter_dangling, "interpreter-dangling", error,
     "The interpreter is a link to something that is not in the archive.", kNoFile,
     "make the archive again with the link's target in it"},
    {Code::interpreter_is_directory, "interpreter-is-directory", error,
     "The path that the job starts is a directory.", kNoPermission,
     "name the interpreter itself, as in ./environment/bin/python"},
    {Code::interpreter_name, "interpreter-name", error,
     "The archive has Python, but not under the name that the job uses.", kNoFile,
     "use that path, or: envpack pack -p ARCHIVE -o fixed.tar.gz"},
    {Code::interpreter_outside, "interpreter-outside", error,
     "The interpreter is a link out of the archive, as in every ordinary venv. Only a node with "
     "the same Python at that very path can run it.",
     "error=2, No such file or directory; or error=13 if the target is in a private directory",
     "pack the venv with envpack, which bundles the interpreter"},
    {Code::leftover_prefix, "leftover-prefix", warning,
     "Files name the directory that the environment was built in, which no node has.",
     "CERTIFICATE_VERIFY_FAILED, ZoneInfoNotFoundError, or another missing file", kRepair},
    {Code::link_loop, "link-loop", warning, "A symbolic link leads round in a circle.",
     "error=40, Too many levels of symbolic links", "remove or correct the link"},
    {Code::link_not_copied, "link-not-copied", warning,
     "A zip holds copies in place of links. This link leads out of the environment or round in a "
     "circle, so it was left out.",
     "No such file or directory", "write a tar.gz, or --exclude the link"},
    {Code::link_outside, "link-outside", warning,
     "A link leads out of the environment. Its target is not in the archive.",
     "No such file or directory", "replace the link with a copy, or --exclude it"},
    {Code::loaded_outside, "loaded-outside", warning,
     "Python loaded a file of this machine that is not in the archive. A node may lack it, or have "
     "another.",
     "ImportError, or nothing while other code runs",
     "install it in the environment, and pack that with envpack"},
    {Code::missing_library, "missing-library", warning,
     "A file needs a shared library that it cannot find in the archive, and that nodes do not "
     "usually have.",
     "cannot open shared object file: No such file or directory",
     "install the library, then pack with envpack, which bundles what a venv needs"},
    {Code::missing_loader, "missing-loader", error,
     "The interpreter names a dynamic loader other than glibc's usual one, as builds for Alpine "
     "and Nix do.",
     kNoFile, "build the environment on a glibc system like the nodes"},
    {Code::missing_stdlib, "missing-stdlib", error,
     "The archive has Python's executable but not its standard library.",
     "No module named 'encodings'", "pack the whole environment with envpack"},
    {Code::no_interpreter, "no-interpreter", error, "The archive holds no Python.", kNoFile,
     "pack an environment that has Python in it"},
    {Code::not_executable, "not-executable", error, "The interpreter has no execute bit.",
     kNoPermission, kRepair},
    {Code::not_relocated, "not-relocated", warning,
     "A file names the build prefix in a way that cannot be rewritten safely. It is packed as it "
     "is.",
     "No such file or directory", "make the file use a relative path, or --exclude it"},
    {Code::outside_pth, "outside-pth", warning,
     "A .pth file adds a directory that is not in the archive, as an editable install does.",
     "ModuleNotFoundError", "install the package in the environment, and pack that with envpack"},
    {Code::outside_shebang, "outside-shebang", warning,
     "A script starts an interpreter that is not in the archive.", kNoFile,
     "reinstall the package that owns the script, or correct its first line; for another tool's "
     "archive: envpack pack -p ARCHIVE -o fixed.tar.gz"},
    {Code::package_needed, "package-needed", warning,
     "A package was left out that another one needs.", "ImportError", "leave out both, or neither"},
    {Code::package_shadowed, "package-shadowed", note,
     "The cluster puts its own copy of this package first, so every executor would download and "
     "unpack this one for nothing.",
     "", "pass that flag, unless the driver runs from this archive without spark-submit"},
    {Code::package_too_old, "package-too-old", warning,
     "A package is older than Spark asks for, so pandas UDFs and toPandas() fail.",
     "[UNSUPPORTED_PACKAGE_VERSION] must be installed", "upgrade the package"},
    {Code::pattern_unmatched, "pattern-unmatched", warning, "A pattern matched no file.", "",
     "patterns match whole paths from the root, as in 'share/doc/*' or '*.a'"},
    {Code::plain_tar, "plain-tar", error,
     "From 3.2.3, Spark unpacks a plain .tar with Java code that drops execute bits, breaks "
     "relative links and rejects a './' entry.",
     "error=13 or error=2", kRepair},
    {Code::private_modes, "private-modes", warning,
     "Only the owner may run the interpreter, as after umask 077. That fails where one user "
     "unpacks and another runs.",
     kNoPermission, kRepair},
    {Code::python_mismatch, "python-mismatch", error,
     "Driver and workers must run the same minor version of Python.",
     "Python in worker has different version than that in driver",
     "use `envpack submit`, which runs the driver from the archive too"},
    {Code::python_unsupported, "python-unsupported", error,
     "This Python is older than the Spark release supports.",
     "SyntaxError or ImportError in pyspark",
     "use a newer Python, or name an older release with --spark"},
    {Code::python_untested, "python-untested", warning,
     "This Python is newer than any that the Spark release lists. Parts of PySpark may fail.",
     "an error in pyspark's serialisation or imports",
     "use a Python that the release lists, or name the cluster's release with --spark"},
    {Code::read_only_directory, "read-only-directory", error,
     "A directory is already read-only when tar comes to one of its entries. Only root could "
     "unpack that.",
     "tar: Cannot open: Permission denied", kRepair},
    {Code::run_failed, "run-failed", error,
     "The archive's Python did not start, or did not finish, on this machine.", "the same message",
     "see the message; a noexec TMPDIR or another CPU also causes this here"},
    {Code::settings_left_out, "settings-left-out", note,
     "A settings file that often holds passwords was left out.", "",
     "name it in --include if the job needs it"},
    {Code::shebang_repaired, "shebang-repaired", note,
     "A script named an interpreter of another environment. It now uses the archive's own.", "",
     ""},
    {Code::spark_takes_no_archives, "spark-takes-no-archives", error,
     "Outside YARN, --archives needs Spark 3.1.", kNoFile,
     "upgrade Spark, or pack with --dest-prefix and unpack the archive there on every node"},
    {Code::special_file_skipped, "special-file-skipped", note,
     "A socket, pipe or device was left out.", "", ""},
    {Code::stale_bytecode, "stale-bytecode", warning,
     "Bytecode does not match its source, so every worker compiles those modules again at each "
     "start.",
     "nothing, but imports take about twice as long",
     "envpack pack -p ARCHIVE -o fixed.tar.gz --compile"},
    {Code::suffix_mismatch, "suffix-mismatch", error,
     "Only the name's suffix picks the unpacker, and the content is in another format.",
     "gzip: not in gzip format; or error=2 after nothing was unpacked",
     "rename the file, or: envpack pack -p ARCHIVE -o fixed.tar.gz"},
    {Code::system_data_missing, "system-data-missing", warning,
     "This machine has none to bundle, so the job depends on what the node has.", "",
     "install the system's ca-certificates and tzdata packages, then pack again"},
    {Code::tar_warnings, "tar-warnings", error,
     "tar prints a warning for each of many entries (extended attributes, or times in the future). "
     "Flink never reads them, so tar stops when the pipe is full.",
     "nothing: the job hangs", kRepair},
    {Code::unsafe_device, "unsafe-device", error, "The archive holds a device or a pipe.",
     "tar: Cannot mknod: Operation not permitted", "do not use this archive", true},
    {Code::unsafe_path, "unsafe-path", error,
     "Unpacking this entry could write outside the archive's directory.",
     "tar or Java refuses the entry, or obeys it", "do not use this archive", true},
    {Code::unsafe_setuid, "unsafe-setuid", error, "The archive holds a setuid or setgid program.",
     "", "do not use this archive", true},
    {Code::venv_home, "venv-home", error,
     "pyvenv.cfg sends Python to the build machine's standard library. A node has none there, or "
     "another one.",
     "No module named 'encodings'; or nothing, while the node's library runs",
     "pack the venv with envpack, which bundles the standard library"},
    {Code::wrong_alias, "wrong-alias", error,
     "The job's interpreter path does not lead into the archive. Without #alias, the directory "
     "takes the file's whole name.",
     kNoFile, "use that path, or make the #alias agree with yours"},
    {Code::wrong_nesting, "wrong-nesting", error,
     "The environment is not where the job looks for it. No cluster strips a top directory.",
     kNoFile, "use that path, or: envpack pack -p ARCHIVE -o fixed.tar.gz"},
    {Code::wrong_platform, "wrong-platform", error,
     "A file was made for another operating system or CPU.",
     "cannot execute binary file; error=8, Exec format error",
     "build the environment on Linux, for the nodes' CPU"},
    {Code::zip_empty_directory, "zip-empty-directory", note,
     "Spark and YARN drop the empty directories of a zip.", "", ""},
    {Code::zip_loses_modes, "zip-loses-modes", error,
     "Outside YARN, Spark 3.1 to 3.5 drops the execute bits of a zip, and every Spark those of a "
     "jar.",
     kNoPermission, kRepair},
    {Code::zip_non_ascii_name, "zip-non-ascii-name", warning,
     "Java cannot create a file with a name outside ASCII when it runs under LANG=C.",
     "InvalidPathException: Malformed input", kRepair},
    {Code::zip_stored_descriptor, "zip-stored-descriptor", error,
     "An entry is stored uncompressed with a data descriptor, as streaming zip writers do. Hadoop "
     "3.2 and later cannot read that.",
     "ZipException: only DEFLATED entries can have EXT descriptor", kRepair},
    {Code::zip_symlink, "zip-symlink", warning,
     "Spark and YARN unpack a zip's links as text files.",
     "a job that hangs in the node's own Python; error=13 where modes are lost too", kRepair},
    {Code::zip64_descriptor, "zip64-descriptor", error,
     "A small entry has a zip64 data descriptor, which Hadoop 3.2 to 3.3.4 cannot read.",
     "ZipException: invalid entry size", kRepair},
};

static_assert(std::ranges::all_of(kCodes,
                                  [](const CodeInfo& info) {
                                    return &info - kCodes == static_cast<int>(info.code);
                                  }),
              "the table must follow the order of the enumeration");

}  // namespace

std::span<const CodeInfo> all_codes() {
  return kCodes;
}

const CodeInfo& describe(Code code) {
  return kCodes[static_cast<std::size_t>(code)];
}

std::optional<Code> parse_code(std::string_view name) {
  const std::string wanted = replace_all(lowercase(trim(name)), "_", "-");
  const auto* found = std::ranges::find(kCodes, wanted, &CodeInfo::name);
  return found == std::end(kCodes) ? std::nullopt : std::optional(found->code);
}

std::string_view to_string(Severity severity) {
  return severity == error ? "error" : severity == warning ? "warning" : "note";
}

std::size_t count(std::span<const Finding> findings, Severity severity) {
  return static_cast<std::size_t>(std::ranges::count(findings, severity, &Finding::severity));
}

}  // namespace envpack
