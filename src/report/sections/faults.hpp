// Hangs and misuse, as report.json and the summary give them.
#pragma once

#include <span>
#include <string>

#include "config/json.hpp"
#include "platform/diagnosis.hpp"
#include "tracefab/base/registers/misuse.hpp"

namespace tracefab {

Json hang_json(const Diagnosis& hang);
std::string hang_text(const Diagnosis& hang);

Json misuse_json(std::span<const Misuse> misuse);
std::string misuse_lines(std::span<const Misuse> misuse);

}  // namespace tracefab
