// Builds a Program from PTX: gives variables and functions their addresses, and lowers the host's
// entry point and every kernel it can launch. Host and device code may come from different builds
// of one source, so names are what tie them together.
#pragma once

#include <functional>

#include "verifier/ir/program.hpp"
#include "verifier/ptx/example.hpp"
#include "verifier/ptx/syntax.hpp"

namespace warpproof::ptx {

// The alignment by which the CUDA front end marks `__device__` variables.
constexpr uint32_t device_mark = 2048;

struct LinkOptions {
  // Fuse multiplications and additions that carry no rounding mode, as ptxas may.
  bool fuse = false;
  // Maps a .file entry to the user's source, or to nothing for a library header.
  std::function<std::optional<SourceFile>(std::string_view path)> source;
  // If set, the device code is this file as the user wrote it, and sites point into it.
  std::optional<SourceFile> device_file;
  std::optional<Example> example{};
};

class Linker {
 public:
  Linker(const Module& host, const Module& device, LinkOptions options);
  Program link() &&;

  // The rest serves the lowering of routines.
  bool fuses() const { return options_.fuse; }
  std::optional<Example> example() const { return options_.example; }
  uint64_t variable(const Module& module, const Declaration& declared);
  std::optional<uint64_t> symbol(const Module& module, std::string_view name);
  uint64_t argument_vector();
  // Where the shared memory that the driver reserves in each block starts.
  uint64_t reserved_shared_memory();
  // Whether the source uses a function whose name has this part.
  bool mentions(std::string_view part) const;
  // The functions whose address is used, with that address.
  std::vector<std::pair<const Function*, uint64_t>> pointer_targets(const Module& module);
  uint32_t predicate_routine(const Function& function);
  std::optional<uint32_t> site(const Module& module, const Statement& statement);
  uint32_t message(const std::string& text);
  Program& program() { return program_; }

 private:
  bool is_user_ptx(const Module& module) const { return options_.device_file && &module == &device_; }
  Side side_of(const Module& module, const Declaration& declared) const;
  void initialise(const Module& module, const Declaration& declared, uint32_t index);
  uint64_t named_here(uint64_t pointer);
  uint32_t routine_index(const Function& function);
  uint32_t intern(Site site);

  const Module &host_, &device_;
  LinkOptions options_;
  Program program_;
  std::map<std::string, uint64_t> addresses_;
  std::map<std::pair<const Module*, std::string_view>, const Declaration*> declarations_;
  std::vector<const Function*> routines_;
  std::map<std::string, std::optional<uint32_t>, std::less<>> files_;
  std::map<std::array<uint32_t, 3>, uint32_t> sites_;
};

// A C++ name as its author wrote it, without a function's parameters or a variable's scope.
std::string readable_name(std::string_view symbol);

}  // namespace warpproof::ptx
