#include "config/place.hpp"

#include <utility>

namespace tracefab {

Place::Place(std::string source) : source_(std::make_shared<const std::string>(std::move(source))) {}

Place Place::at(std::uint32_t line, std::uint32_t column) const {
    Place place = *this;
    place.line_ = line;
    place.column_ = column;
    return place;
}

std::string Place::text() const {
    const std::string source = source_ ? *source_ : "default";
    return line_ == 0 ? source : source + ":" + std::to_string(line_) + ":" + std::to_string(column_);
}

}  // namespace tracefab
