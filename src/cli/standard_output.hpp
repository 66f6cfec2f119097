#pragma once

#include <streambuf>
#include <string>

namespace tracefab::cli {

/// Stands behind std::cout for as long as it lives, and keeps the cause of the first failed write.
class StandardOutput final : private std::streambuf {
public:
    StandardOutput();
    ~StandardOutput() override;
    StandardOutput(const StandardOutput&) = delete;
    StandardOutput& operator=(const StandardOutput&) = delete;

    /// Throws InputError if anything was lost. A reader that leaves early, such as head, is no failure.
    void finish();

private:
    int_type overflow(int_type letter) override;
    std::streamsize xsputn(const char* text, std::streamsize size) override;
    int sync() override;
    void note(bool has_failed);

    std::streambuf* original_;
    int error_ = 0;
};

/// Text for standard output. It keeps its marks of good and bad news only on a terminal that wants colour.
std::string with_colour(const std::string& text);

}  // namespace tracefab::cli
