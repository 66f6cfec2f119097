#pragma once

#include <filesystem>

namespace tracefab {

/// Processes lock a file to share a folder, since NFS cannot lock the folder itself. A lock goes with this object.
class LockFile {
public:
    /// Creates the file if need be. Every failure is an InputError.
    explicit LockFile(std::filesystem::path file);
    ~LockFile();
    LockFile(const LockFile&) = delete;
    LockFile& operator=(const LockFile&) = delete;

    /// Waits until no other holds it.
    void take_turn() const;
    /// Holds it beside any others. Returns whether there are none.
    bool join() const;

private:
    void lock(int manner) const;

    std::filesystem::path file_;
    int descriptor_;
};

}  // namespace tracefab
