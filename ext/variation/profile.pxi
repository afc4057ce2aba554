"""Profile-likelihood limits for a linear combination of the first two coefficients, and for their ratio.

The ratio -parameters[0] / parameters[1] is profiled as its arctangent, which has a finite range. The ends of that range
are the hypothesis parameters[1] == 0. If the likelihood does not reject it, the ratio is unbounded, as in Fieller's
theorem. The `position` of a constraint is that arctangent, or the value of the normalized linear combination.
"""

cdef enum:
    MAX_ROOT_ITERATIONS = 60

cdef double FIT_TOLERANCE = 1e-6  # of the negative log-likelihood
cdef double PROFILE_TOLERANCE = 5e-4
cdef double ROOT_TOLERANCE = 0.02  # of the root of the deviance, before the last Newton step
cdef double BRACKET_TOLERANCE = 2e-4
cdef double EDGE_TOLERANCE = 0.02  # relative to the spacing of the groups
cdef double MAX_LINEAR_DISTANCE = 2000  # a linear combination that can move this far is unbounded
cdef double MAX_WARM_START_EXCESS = 20  # of the objective over its minimum
cdef double SEPARATION_LOGIT = 30  # represents an infinite logit at the edges of a gap
cdef double MAX_BIMODAL_GROUP_COUNT = 20
cdef double MAX_BIMODAL_VARIANCE = 0.1


@cython.final
cdef class Profiler:
    """Fits the table that its optimizer points to, and then finds confidence limits."""

    cdef Optimizer optimizer
    # The results of `fit`.
    cdef double minimum, variance, informative_count
    cdef double[::1] estimate
    cdef double[::1] saved_parameters, saved_gradient, saved_hessian  # the last point that was evaluated
    cdef bint is_separated
    cdef double gap_start, gap_stop  # as positions of the ratio
    # The quantity that is being profiled.
    cdef bint is_ratio
    cdef double cosine, sine

    def __cinit__(self, Optimizer optimizer):
        self.optimizer = optimizer
        self.estimate = np.zeros(optimizer.size)
        self.saved_parameters = np.zeros(optimizer.size)
        self.saved_gradient = np.zeros(optimizer.size)
        self.saved_hessian = np.zeros(optimizer.size * optimizer.size)

    cdef bint fit(self, const double* gap, double* logits) noexcept nogil:
        """Minimize the objective, write the fitted `logits`, and return True on success. _glmm.pyi describes `gap`."""
        cdef double slope = 2 * SEPARATION_LOGIT / (gap[1] - gap[0])
        cdef double objective
        self.is_separated = isfinite(slope)
        if self.is_separated:
            self.gap_start = atan(min(gap[0], gap[1]))
            self.gap_stop = atan(max(gap[0], gap[1]))
            self.optimizer.restart(-0.5 * (gap[0] + gap[1]) * slope, slope)
        else:
            self.optimizer.restart(0, 0)
            if isfinite(self.optimizer.objective):
                self.optimizer.solve_step(NULL, 0)  # the residuals carry no information about the variance yet
                self.optimizer.search_line()
        objective = self.optimizer.minimize(NULL, FIT_TOLERANCE, MAX_LOG_VARIANCE_STEP)
        if not isfinite(objective):
            return False
        self.save_fit(objective, logits)
        if self.may_have_second_mode():
            self.optimizer.restart(self.estimate[0], self.estimate[1])
            self.optimizer.minimize(NULL, 0.05, 0)
            objective = self.optimizer.minimize(NULL, FIT_TOLERANCE, 0.5 * MAX_LOG_VARIANCE_STEP)
            if objective < self.minimum - PROFILE_TOLERANCE:
                self.save_fit(objective, logits)
        return True

    cdef void save_fit(self, double objective, double* logits) noexcept nogil:
        cdef Py_ssize_t size = self.optimizer.size
        memcpy(logits, self.optimizer.model.logits, self.optimizer.model.row_count * sizeof(double))
        memcpy(&self.saved_parameters[0], self.optimizer.parameters, size * sizeof(double))
        memcpy(&self.saved_gradient[0], self.optimizer.gradient, size * sizeof(double))
        memcpy(&self.saved_hessian[0], self.optimizer.hessian, size * size * sizeof(double))
        if not self.is_separated:
            self.optimizer.apply_step()
        memcpy(&self.estimate[0], self.optimizer.parameters, size * sizeof(double))
        self.minimum = objective
        self.variance = self.optimizer.get_variance()
        self.informative_count = count_informative_groups(&self.optimizer.model, self.variance)

    cdef bint may_have_second_mode(self) noexcept nogil:
        """Return whether the optimizer's point may be only a local minimum, with a lower one at a larger variance."""
        cdef bint has_few_groups = self.informative_count <= MAX_BIMODAL_GROUP_COUNT
        return has_few_groups and self.optimizer.get_variance() < MAX_BIMODAL_VARIANCE

    cdef void find_ratio_limits(self, double critical_deviance, double* limits) noexcept nogil:
        """Write the lower and the upper limit of -parameters[0] / parameters[1]. Both are infinite, or neither."""
        cdef double angle = atan(-self.estimate[0] / self.estimate[1]) if self.estimate[1] else M_PI_2
        cdef double lower = -INFINITY
        cdef double upper
        self.is_ratio = True
        upper = self.find_limit(angle, 1, M_PI_2 - angle, critical_deviance)
        if isfinite(upper):
            lower = self.find_limit(angle, -1, M_PI_2 + angle, critical_deviance)
        limits[0] = tan(lower) if isfinite(lower) else -INFINITY
        limits[1] = tan(upper) if isfinite(lower) else INFINITY

    cdef void find_linear_limits(self, const double* weights, double critical_deviance, double* limits) noexcept nogil:
        """Write the lower and the upper limit of `weights[0] * parameters[0] + weights[1] * parameters[1]`."""
        cdef double norm = hypot(weights[0], weights[1])
        cdef double value, max_distance
        self.is_ratio = False
        self.cosine = weights[0] / norm
        self.sine = weights[1] / norm
        value = self.cosine * self.estimate[0] + self.sine * self.estimate[1]
        max_distance = MAX_LINEAR_DISTANCE + fabs(value)
        limits[0] = norm * self.find_limit(value, -1, max_distance, critical_deviance)
        limits[1] = norm * self.find_limit(value, 1, max_distance, critical_deviance)

    cdef Constraint make_constraint(self, double position) noexcept nogil:
        if self.is_ratio:
            return Constraint(cos(position), sin(position), 0)
        return Constraint(self.cosine, self.sine, position)

    cdef double find_limit(self, double center, double direction, double max_distance,
                           double critical_deviance) noexcept nogil:
        """Find the position at which the profile deviance reaches its critical value.

        This is Newton's method on the root of the deviance, which is nearly linear, within the bracket of distances
        from `inside` to `outside`. The limit is infinite if it is beyond `max_distance`, or if the search fails.
        """
        cdef double target = sqrt(critical_deviance)
        cdef double inside = 0
        cdef double outside = INFINITY
        cdef double min_distance = 0
        cdef double distance, root, second_root, derivative, proposal
        cdef Constraint constraint
        cdef bint has_restarted = False
        cdef bint use_warm_start = not self.is_separated
        if not isfinite(target) or max_distance <= 0:
            return direction * INFINITY
        if self.is_separated and self.is_ratio:
            # The deviance is 0 within the gap, and jumps at its edge. Start about one group beyond that.
            inside = self.gap_stop - center if direction > 0 else center - self.gap_start
            distance = inside + 3 * cos(center) * cos(center) / self.optimizer.model.group_count
            min_distance = inside + EDGE_TOLERANCE * (distance - inside)
        else:
            distance = self.estimate_distance(center, direction, target)
        distance = min(distance, max_distance)
        for _ in range(MAX_ROOT_ITERATIONS):
            constraint = self.make_constraint(center + direction * distance)
            root = self.compute_root_deviance(&constraint, distance, use_warm_start)
            if isnan(root):  # the minimization fails far from the estimate, so try closer
                distance = 0.5 * (inside + distance)
                use_warm_start = False
                continue
            use_warm_start = True
            derivative = direction * self.get_derivative(&constraint)
            if not has_restarted and fabs(root - target) < ROOT_TOLERANCE and self.may_have_second_mode():
                has_restarted = True
                second_root = self.compute_root_deviance(&constraint, distance, False)
                if second_root < root - ROOT_TOLERANCE:
                    root = second_root
                    derivative = direction * self.get_derivative(&constraint)
                    outside = INFINITY

            if root < target:
                inside = distance
            else:
                outside = distance
            if inside >= max_distance:
                break
            proposal = distance + (target - root) * root / derivative if derivative > 0 and root > 0 else NAN
            if fabs(root - target) < ROOT_TOLERANCE and fabs(proposal - distance) < 0.1 * distance:
                if proposal < max_distance:
                    return center + direction * proposal
            if outside <= min_distance or outside - inside < BRACKET_TOLERANCE * min(outside, 1.0):
                return center + direction * outside
            if not isfinite(outside):
                distance = min(proposal if proposal < 4 * distance else 4 * distance, max_distance)
                if not self.is_ratio and inside < -direction * center < distance:
                    distance = -direction * center  # a huge estimate would otherwise overshoot 0 by as much
            elif proposal < min_distance and inside < min_distance:
                distance = min_distance
            elif inside < proposal < outside:
                distance = proposal
            else:
                distance = 0.5 * (inside + outside)
        return direction * INFINITY

    cdef double estimate_distance(self, double center, double direction, double target) noexcept nogil:
        """Return the optimizer to the fit, and predict the distance to the limit from the quadratic model there."""
        cdef Py_ssize_t size = self.optimizer.size
        cdef Constraint constraint
        cdef double probe_distance = 1e-3
        cdef double curvature
        memcpy(self.optimizer.parameters, &self.saved_parameters[0], size * sizeof(double))
        memcpy(self.optimizer.gradient, &self.saved_gradient[0], size * sizeof(double))
        memcpy(self.optimizer.hessian, &self.saved_hessian[0], size * size * sizeof(double))
        constraint = self.make_constraint(center + direction * probe_distance)
        self.optimizer.solve_step(&constraint, 0)
        curvature = direction * self.get_derivative(&constraint) / probe_distance
        return min(target / sqrt(max(curvature, 1e-12)), 0.3 if self.is_ratio else 5.0)

    cdef double get_derivative(self, const Constraint* constraint) noexcept nogil:
        """Return the derivative of the profiled objective with respect to the position, after `solve_step`."""
        cdef double first = self.optimizer.parameters[0] + self.optimizer.step[0]
        cdef double second = self.optimizer.parameters[1] + self.optimizer.step[1]
        if self.is_ratio:
            return self.optimizer.multiplier * (constraint.sine * first - constraint.cosine * second)
        return self.optimizer.multiplier

    cdef double compute_root_deviance(self, const Constraint* constraint, double distance,
                                      bint use_warm_start) noexcept nogil:
        """Minimize under `constraint`. A warm start is the prediction of the quadratic model at the current point."""
        cdef double objective = NAN
        cdef double free_coordinate
        if use_warm_start:
            self.optimizer.solve_step(constraint, MAX_LOG_VARIANCE_STEP)
            self.optimizer.apply_step()
            self.optimizer.evaluate()
            if self.optimizer.objective < self.minimum + MAX_WARM_START_EXCESS:
                objective = self.optimizer.minimize(constraint, PROFILE_TOLERANCE, MAX_LOG_VARIANCE_STEP)
        if isnan(objective):
            # A steep curve cannot fit far from the estimate, so the start is flatter at a larger distance.
            free_coordinate = constraint.cosine * self.estimate[1] - constraint.sine * self.estimate[0]
            free_coordinate = max(min(free_coordinate, 3 / distance), -3 / distance)
            self.optimizer.restart(constraint.cosine * constraint.value - constraint.sine * free_coordinate,
                                   constraint.sine * constraint.value + constraint.cosine * free_coordinate)
            objective = self.optimizer.minimize(constraint, PROFILE_TOLERANCE, MAX_LOG_VARIANCE_STEP)
        return 0 if objective < self.minimum else sqrt(2 * (objective - self.minimum))
