// A shared library loaded on first use, so that commands which do not need it start fast and work
// on machines that lack it.
#pragma once

#include <dlfcn.h>

#include <string>
#include <vector>

#include "verifier/support/errors.hpp"

namespace warpproof {

class Library {
 public:
  // Loads the first of `paths` that works.
  explicit Library(const std::vector<std::string>& paths) {
    for (const std::string& path : paths)
      if (!handle_) handle_ = dlopen(path.c_str(), RTLD_LAZY);
  }

  explicit operator bool() const { return handle_; }

  template <class Function>
  Function* find(const char* name) const {
    void* symbol = dlsym(handle_, name);
    if (!symbol) throw InputError(std::string("the installed CUDA libraries are too old: they lack ") + name);
    return reinterpret_cast<Function*>(symbol);
  }

 private:
  void* handle_ = nullptr;
};

}  // namespace warpproof

// A library's function, with the type and the versioned name that its header gives it.
#define WARPPROOF_STRING(name) #name
#define WARPPROOF_IMPORT(library, name) (library).find<decltype(name)>(WARPPROOF_STRING(name))
