// The host's perf, decoding in the place of a guest's, which is far slower. The guest is not trusted.
#pragma once

#include <filesystem>
#include <functional>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "host/child_process.hpp"
#include "host/temporary_file.hpp"

namespace tracefab::guest {

/// Whether a verb and its flags, without the input, are among the few that do nothing but decode and print.
bool only_decodes(std::span<const std::string> words);

class HostPerf {
public:
    /// `recording` and symfs/ lie in `folder`. `words` must be such as only_decodes() allows.
    HostPerf(const std::filesystem::path& perf, const std::filesystem::path& folder, const std::string& recording,
             std::span<const std::string> words);

    /// That much of its output, or the rest if that is less. It gives up once `is_called_off` says so.
    std::string read(std::size_t size, const std::function<bool()>& is_called_off);
    // Call these after its output has ended.
    int exit_status() const;
    std::string errors() const { return errors_.text(); }

private:
    TemporaryFile errors_{TemporaryFile::Kind::InMemory};
    Descriptor output_;
    std::optional<ChildProcess> process_;
};

}  // namespace tracefab::guest
