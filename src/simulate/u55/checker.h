#pragma once

#include "simulate/machine/order_checker.h"
#include "simulate/u55/step.h"

namespace lateen::u55::sim {

// Reports every hazard that needs no data.
class Checker {
 public:
  Checker(const Accelerator& accelerator, const machine::RegionLayout& layout, HazardLog& log);

  // Each returns whether the step is legal in itself and in bounds, so that it can be run.
  bool check(const KernelStep& kernel);
  bool check(const TransferStep& transfer);
  bool check(const WaitStep& wait);

 private:
  [[nodiscard]] machine::KernelAccess accessOf(const KernelStep& kernel) const;

  Accelerator accelerator_;
  Geometry geometry_;
  HazardLog& log_;
  machine::OrderChecker order_;
  bool previousHasTable_ = false;
};

}  // namespace lateen::u55::sim
