// Finds code that a task runs although another thread has mapped it.
#pragma once

#include <cstddef>
#include <map>
#include <vector>

#include "files/elf/address_space.hpp"

namespace tracefab {

class RecordingReader;

/// It reads a task's traps once, when a search first needs it.
class ThreadMappings {
public:
    explicit ThreadMappings(RecordingReader& recording) : recording_(recording) {}

    /// Looks in the task's process and those that it descends from. Null if no other task there maps `address`.
    const Mapping* find(std::size_t task, Address address);

private:
    const AddressSpace& made_by(std::size_t task);
    /// The tasks to look at, youngest first.
    std::vector<std::size_t> threads_around(std::size_t task) const;

    RecordingReader& recording_;
    std::map<std::size_t, AddressSpace> made_;
};

}  // namespace tracefab
