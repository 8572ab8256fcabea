// Trees as explain prints them: as the user would write them, with a letter for each array.
#pragma once

#include <plait/detail/expr/overlap.hpp>
#include <plait/detail/expr/placeholder.hpp>

#include <string>
#include <vector>

namespace plait::detail {

template <class T>
std::string element_name() {
  if constexpr (number<T>) {
    return type_name<T>();
  } else {
    return "struct";
  }
}

/// It is a template so that only programs that call explain compile it.
template <class Space>
class notation {
 public:
  template <class Node>
  std::string operator()(const Node& source) {
    return write(source, {}).text;
  }

  template <class Epilogue, class Staged>
  std::string operator()(const Epilogue& epilogue, const Staged& staged) {
    return write(epilogue, write(staged, {})).text;
  }

  std::string add_temporary(const region& whole) {
    temporaries_.push_back(whole.bounds());
    return join("t", temporaries_.size());
  }

  /// A line for each array that has been named.
  [[nodiscard]] const std::string& legend() const { return legend_; }

 private:
  static constexpr int tightest = 9;

  struct term {
    std::string text;
    int binding = tightest;
  };

  struct named_view {
    std::string name;
    std::pair<index_t, index_t> bounds;
    std::vector<index_t> layout;
  };

  /// Changes of index cost no work of their own and are left out. An operation may have `options()` to show.
  template <class Node>
  term write(const Node& source, [[maybe_unused]] const term& in_placeholder) {
    if constexpr (is_leaf<Node>) {
      return {name_of(region(source), element_name<value_of<Node>>())};
    } else if constexpr (is_placeholder<Node>) {
      return in_placeholder;
    } else if constexpr (is_remap<Node>) {
      return write(nth<0>(source.children), {});
    } else if constexpr (requires { source.op.text(); }) {
      return {source.op.text()};
    } else if constexpr (constant_node<Node> && number<value_of<Node>>) {
      const auto value = convert<compute_t<value_of<Node>>>(source.op.f.value);
      if constexpr (complex_number<value_of<Node>>) {
        return {join("(", value.real(), ", ", value.imag(), ")")};
      } else {
        return {join(value)};
      }
    } else {
      std::vector<term> operands;
      source.children.apply(
          [&](const auto&... child) { (operands.push_back(write(child, in_placeholder)), ...); });
      if constexpr (requires { Node::op_type::shown_operands; })
        operands.resize(Node::op_type::shown_operands);
      if constexpr (requires { source.op.options(); }) operands.push_back({source.op.options()});
      return call(source.op.name, operands);
    }
  }

  static term call(std::string_view name, const std::vector<term>& operands) {
    struct infix {
      std::string_view name;
      const char* sign;
      int binding;
    };
    static constexpr infix operators[] = {{"multiply", " * ", 3}, {"divide", " / ", 3},
                                          {"add", " + ", 2},      {"subtract", " - ", 2},
                                          {"less", " < ", 1},     {"less_equal", " <= ", 1},
                                          {"greater", " > ", 1},  {"greater_equal", " >= ", 1},
                                          {"equal", " == ", 1},   {"not_equal", " != ", 1}};
    const auto* const found = std::ranges::find(operators, name, &infix::name);
    if (found != std::end(operators) && operands.size() == 2) {
      const auto enclosed = [](const term& part, int least) {
        return part.binding < least ? join("(", part.text, ")") : part.text;
      };
      return {
          join(enclosed(operands[0], found->binding), found->sign, enclosed(operands[1], found->binding + 1)),
          found->binding};
    }
    std::string list;
    for (const term& next : operands) list += join(list.empty() || next.text.empty() ? "" : ", ", next.text);
    return {list.empty() ? std::string(name) : join(name, "(", list, ")")};
  }

  /// Each distinct view has a letter. Broadcasting makes no new one.
  std::string name_of(const region& part, const std::string& type) {
    const auto bounds = part.bounds();
    const auto meets = [&](const auto& other) {
      return part.address != 0 && other.first < bounds.second && bounds.first < other.second;
    };
    if (const auto found = std::ranges::find_if(temporaries_, meets); found != temporaries_.end())
      return join("t", found - temporaries_.begin() + 1);

    std::vector<index_t> layout{part.address, part.element_bytes};
    std::vector<index_t> shape;
    for (std::size_t k = 0; k < part.shape.size(); ++k) {
      const bool varies = part.shape[k] != 1 && part.strides[k] != 0;
      if (varies) layout.insert(layout.end(), {part.shape[k], part.strides[k]});
      if (varies || !shape.empty()) shape.push_back(varies ? part.shape[k] : 1);
    }
    if (const auto found = std::ranges::find(views_, layout, &named_view::layout); found != views_.end())
      return found->name;

    constexpr std::size_t letters = 18;  // s and t are for stages and temporaries
    const std::size_t count = views_.size();
    std::string name(1, static_cast<char>('a' + count % letters));
    if (count >= letters) name += join(count / letters);
    const auto same_memory = std::ranges::find_if(views_, meets, &named_view::bounds);
    legend_ += join(name, ": ", type, std::span<const index_t>(shape),
                    same_memory != views_.end() ? join(", another view of ", same_memory->name) : "", "\n");
    views_.push_back({name, bounds, layout});
    return name;
  }

  std::vector<std::pair<index_t, index_t>> temporaries_;
  std::vector<named_view> views_;
  std::string legend_;
};

}  // namespace plait::detail
