#pragma once

#include <optional>
#include <span>
#include <string>
#include <string_view>

namespace warpproof {

// Throws InputError.
std::string read_bytes(const std::string& path);

// A text file without its byte-order mark and carriage returns. Throws InputError.
std::string read_text(const std::string& path);

// Throws InputError now, if replace_file() would for want of a folder or a permission.
void require_writable(const std::string& path);

// Readers of `path` see the old content or the new, never a part.
void replace_file(const std::string& path, std::string_view content);

// Line `number` of `text`, counting from 1; empty past the end.
std::string_view line_of(std::string_view text, unsigned number);

// A model or header built into the binary, named by its path in the source tree.
struct BuiltInFile {
  std::string_view path;
  std::string_view text;  // followed by a NUL
};
std::span<const BuiltInFile> built_in_files();
std::optional<std::string_view> built_in_file(std::string_view path);

}  // namespace warpproof
