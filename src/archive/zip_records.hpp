#pragma once

#include <cstdint>
#include <string_view>

// The numbers of PKWARE's APPNOTE that the reader and the writer share.
namespace envpack::archive::zip {

inline constexpr std::string_view kLocal = "PK\3\4";
inline constexpr std::string_view kDescriptor = "PK\7\10";
inline constexpr std::string_view kCentral = "PK\1\2";
inline constexpr std::string_view kEnd64 = "PK\6\6";
inline constexpr std::string_view kEnd64Locator = "PK\6\7";
inline constexpr std::string_view kEnd = "PK\5\6";

inline constexpr std::uint64_t kStored = 0;
inline constexpr std::uint64_t kDeflated = 8;

inline constexpr std::uint64_t kEncrypted = 0x1;
inline constexpr std::uint64_t kHasDescriptor = 0x8;
inline constexpr std::uint64_t kUtf8 = 0x800;

inline constexpr std::uint64_t kZip64Extra = 0x0001;
inline constexpr std::uint64_t kTimeExtra = 0x5455;

inline constexpr char kUnix = 3;
/// In a 32-bit field: the value is in the zip64 extra.
inline constexpr std::uint64_t kOverflow = 0xFFFFFFFF;

}  // namespace envpack::archive::zip
