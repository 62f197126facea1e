#pragma once

#include <algorithm>
#include <functional>
#include <iterator>
#include <vector>

namespace numerus {

/// `make` of each item.
template <class Item, class Range, class Make>
[[nodiscard]] std::vector<Item> collect(Range&& items, const Make& make) {
  std::vector<Item> made;
  made.reserve(std::distance(std::begin(items), std::end(items)));
  for (auto&& item : items) made.emplace_back(std::invoke(make, item));
  return made;
}

template <class Item, class Range = std::vector<Item>>
void append(std::vector<Item>& list, const Range& more) {
  list.insert(list.end(), std::begin(more), std::end(more));
}

template <class Item, class Order = std::less<>>
void sort_distinct(std::vector<Item>& list, Order order = {}) {
  std::sort(list.begin(), list.end(), order);
  list.erase(std::unique(list.begin(), list.end()), list.end());
}

}  // namespace numerus
