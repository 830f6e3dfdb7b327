// A branch on a clock or on the kind of GPU goes both ways, which may lead where no run goes. So a fault
// that follows one counts only if it also comes with the values of a real GPU.
#pragma once

#include "verifier/check/driver.hpp"
#include "verifier/support/deadline.hpp"

namespace warpproof {

void confirm_guesses(const Subject& subject, const CheckOptions& options, const Deadline& deadline, Result& result);

}  // namespace warpproof
