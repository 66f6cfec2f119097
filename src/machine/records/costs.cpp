#include "machine/records/costs.hpp"

namespace tracefab {

void FileGrowth::note(Time time, std::uint64_t bytes) {
    constexpr std::size_t most_points = 1000;
    if (noted_ != 0 && (noted_ - 1) % stride_ != 0) {
        points_.pop_back();  // It was kept only for being the latest.
    }
    if (points_.size() == most_points) {
        for (std::size_t index = 0; index < most_points / 2; ++index) {
            points_[index] = points_[2 * index];
        }
        points_.resize(most_points / 2);
        stride_ *= 2;
    }
    points_.push_back({time, bytes});
    ++noted_;
}

}  // namespace tracefab
