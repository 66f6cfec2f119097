#pragma once

#include <cstddef>
#include <map>
#include <memory>
#include <string>

#include "decode/code.hpp"
#include "files/perf/image_finder.hpp"
#include "files/perf/records.hpp"

namespace tracefab::decode {

/// Follows mappings, forks and execs, to tell what code and name a task had at any moment.
///
/// Only what hides code starts a new version of an address space. A mapping of free addresses counts from the start of
/// its version, so it is found even if no timestamp lies between the mapping and its use.
class CodeHistory {
public:
    /// How many records have happened.
    using Moment = std::size_t;

    /// Unless the event is timed, trace from before an exec may be decoded after it, so an exec takes no code away.
    CodeHistory(perf::ImageFinder images, const perf::Event& event)
        : images_(std::move(images)), is_timed_(event.is_timed()) {}

    /// Without the code from a kcore, it looks for the kernel's image.
    void map_kernel(const perf::KernelMmap& record, std::span<const Mapping> kcore);
    void map_module(const perf::ModuleMmap& record);
    /// Takes the records in the order in which they happened. `moment` counts this one.
    void apply(const perf::Record& record, const perf::Origin& origin, Moment moment);
    Code code_of(TaskId thread, Moment moment) const;
    /// Each that the thread has had.
    std::vector<const AddressSpace*> spaces_of(TaskId thread) const;
    bool knows(TaskId thread) const { return process_of_thread_.contains(thread); }
    const AddressSpace& kernel() const { return kernel_; }
    const perf::ImageFinder& images() const { return images_; }

private:
    /// Each holds from its moment on, and the first also before.
    template <class Value>
    using Versions = std::map<Moment, Value>;
    /// Shared between a parent and its child until either changes it.
    using Space = std::shared_ptr<AddressSpace>;

    void add_thread(TaskId process, TaskId thread, Moment moment);
    void follow_name(const perf::Record& record, TaskId thread, Moment moment);
    void map(const perf::Mmap2& record, Moment moment);
    Space& latest_space(TaskId process);

    perf::ImageFinder images_;
    bool is_timed_;
    AddressSpace kernel_;
    std::map<TaskId, Versions<TaskId>> process_of_thread_;
    std::map<TaskId, Versions<Space>> spaces_;
    std::map<TaskId, Versions<std::string>> names_;
};

}  // namespace tracefab::decode
