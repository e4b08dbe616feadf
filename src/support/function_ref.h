// A borrowed callable: cheaper than std::function, for callbacks that are not kept.
#pragma once

#include <type_traits>
#include <utility>

namespace spirula {

template <typename Signature>
class FunctionRef;

template <typename Result, typename... Args>
class FunctionRef<Result(Args...)> {
 public:
  template <typename Callable>
    requires(!std::is_same_v<Callable, FunctionRef> &&
             std::is_invocable_r_v<Result, const Callable&, Args...>)
  // The callable may itself be a pointer, and arguments are forwarded as the signature has them.
  // NOLINTBEGIN(bugprone-multi-level-implicit-pointer-conversion, performance-*)
  FunctionRef(const Callable& callable)
      : callable_(&callable), call_([](const void* target, Args... args) -> Result {
          return (*static_cast<const Callable*>(target))(std::forward<Args>(args)...);
        }) {}
  // NOLINTEND(bugprone-multi-level-implicit-pointer-conversion, performance-*)

  Result operator()(Args... args) const { return call_(callable_, std::forward<Args>(args)...); }

 private:
  const void* callable_;
  Result (*call_)(const void*, Args...);
};

}  // namespace spirula
