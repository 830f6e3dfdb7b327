# Writes OUTPUT, a C++ file that holds FILES (paths under ROOT) as built_in_files().
set(entries "")
foreach(path IN LISTS FILES)
  file(READ "${ROOT}/${path}" text)
  string(APPEND entries "      {\"${path}\", R\"embedded(${text})embedded\"},\n")
endforeach()
file(WRITE "${OUTPUT}" "#include \"verifier/support/files.hpp\"

std::span<const warpproof::BuiltInFile> warpproof::built_in_files() {
  static constexpr BuiltInFile files[] = {
${entries}  };
  return files;
}
")
