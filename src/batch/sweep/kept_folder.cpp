#include "batch/sweep/kept_folder.hpp"

#include <algorithm>
#include <cctype>
#include <functional>

#include "batch/sweep/inputs.hpp"
#include "text/shell_words.hpp"

namespace tracefab::sweep {
namespace {

/// Each as NAME=VALUE, or as a bare NAME.
Words named_options(const Words& words) {
    Words options;
    for (std::size_t index = 0; index < words.size(); ++index) {
        std::string option = words[index].substr(words[index].starts_with("--") ? 2 : 0);
        if (index + 1 < words.size() && !words[index + 1].starts_with("--")) {
            option += "=" + words[++index];
        }
        constexpr std::string_view setting = "set=";
        options.push_back(option.substr(option.starts_with(setting) ? setting.size() : 0));
    }
    return options;
}

bool is_fit_for_a_name(char letter) {
    return std::isalnum(static_cast<unsigned char>(letter)) != 0 ||
           std::string_view("._-=").find(letter) != std::string_view::npos;
}

}  // namespace

std::filesystem::path kept_folder(const Plan& plan, const Point& point) {
    constexpr std::size_t longest_name = 200;
    const Words words = plan.options(point);
    std::string name;
    bool tells_all = true;
    for (std::string option : named_options(words)) {
        tells_all = tells_all && std::ranges::all_of(option, is_fit_for_a_name);
        std::ranges::replace_if(option, std::not_fn(is_fit_for_a_name), '_');
        name += (name.empty() ? "" : ",") + option;
    }
    if (!tells_all || name.size() > longest_name) {
        name = name.substr(0, longest_name) + "+" + digest_of(command_line(words));
    }
    return std::filesystem::path("points") / (name.empty() ? "default" : name);
}

}  // namespace tracefab::sweep
