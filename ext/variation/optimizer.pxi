"""Newton's method for the likelihood of laplace.h, optionally under a linear constraint on two coefficients.

The parameters are the coefficients, followed by log(variance + VARIANCE_OFFSET), in which the objective is nearly
convex. A constraint is `cosine * parameters[0] + sine * parameters[1] == value`.
"""

cdef extern from "laplace.h" nogil:
    ctypedef struct LaplaceModel:
        intptr_t row_count, group_count, column_count
        const double* design
        const double* successes
        const double* trials
        int32_t* groups
        double* offsets
        double* logits
        double* tails
        double* residuals
        double* weights
        double* losses
        double* effects
        double* R
        double* W
        double* W1
        double* W2
        double* steps
        double* inverses
        double* moments
        double* last_coefficients
        int has_modes
    double evaluate_laplace(LaplaceModel*, const double*, double, double*, double*)

cdef struct Constraint:
    double cosine, sine, value

cdef enum:
    MAX_NEWTON_ITERATIONS = 200
    MAX_LINE_SEARCH_STEPS = 12

cdef double VARIANCE_OFFSET = 0.02
cdef double INITIAL_VARIANCE = 1
cdef double MAX_LOG_VARIANCE_STEP = 1.5
cdef double MIN_STEP_RADIUS = 5  # a step may change a coefficient by this much, or by the largest coefficient
cdef double COLLINEARITY_TOLERANCE = 1e-11


@cython.final
cdef class Optimizer:
    """The workspace for tables of up to `max_row_count` rows. `model` points to the current table."""

    cdef LaplaceModel model
    cdef Py_ssize_t size  # the number of parameters
    cdef double min_log_variance, max_log_variance
    cdef list buffers
    # The last accepted point. The Hessian is a lower triangle.
    cdef double objective
    cdef double* parameters
    cdef double* gradient
    cdef double* hessian
    # The results of `solve_step`.
    cdef double* step
    cdef double predicted_decrease, multiplier
    cdef double* origin
    cdef double* factor
    cdef double* rotated_gradient

    def __cinit__(self, Py_ssize_t max_row_count, Py_ssize_t column_count, double max_variance):
        cdef LaplaceModel* model = &self.model
        self.buffers = []
        self.size = column_count + 1
        self.min_log_variance = log(VARIANCE_OFFSET)
        self.max_log_variance = log(max_variance + VARIANCE_OFFSET)
        model.column_count = column_count
        model.groups = <int32_t*> self.allocate(max_row_count)
        model.offsets = self.allocate(max_row_count)
        model.logits = self.allocate(max_row_count)
        model.tails = self.allocate(max_row_count)
        model.residuals = self.allocate(max_row_count)
        model.weights = self.allocate(max_row_count)
        model.losses = self.allocate(max_row_count)
        model.effects = self.allocate(max_row_count)
        model.R = self.allocate(max_row_count)
        model.W = self.allocate(max_row_count)
        model.W1 = self.allocate(max_row_count)
        model.W2 = self.allocate(max_row_count)
        model.steps = self.allocate(max_row_count)
        model.inverses = self.allocate(max_row_count)
        model.moments = self.allocate(3 * column_count * max_row_count)
        model.last_coefficients = self.allocate(column_count)
        self.parameters = self.allocate(self.size)
        self.gradient = self.allocate(self.size)
        self.step = self.allocate(self.size)
        self.origin = self.allocate(self.size)
        self.rotated_gradient = self.allocate(self.size)
        self.hessian = self.allocate(self.size * self.size)
        self.factor = self.allocate(self.size * self.size)

    cdef double* allocate(self, Py_ssize_t length) except NULL:
        cdef double[::1] buffer = np.zeros(length + 1)
        self.buffers.append(buffer)
        return &buffer[0]

    cdef double get_variance(self) noexcept nogil:
        cdef double log_variance = self.parameters[self.size - 1]
        return 0 if log_variance <= self.min_log_variance + 1e-12 else exp(log_variance) - VARIANCE_OFFSET

    cdef void evaluate(self) noexcept nogil:
        """Compute the objective and its derivatives at `parameters`."""
        cdef Py_ssize_t column, last = self.size - 1
        cdef double variance = self.get_variance()
        cdef double scale = variance + VARIANCE_OFFSET
        cdef double* last_row = self.hessian + last * self.size
        self.objective = evaluate_laplace(&self.model, self.parameters, variance, self.gradient, self.hessian)
        self.gradient[last] *= scale
        for column in range(last):
            last_row[column] *= scale
        last_row[last] = last_row[last] * scale * scale + self.gradient[last]

    cdef void restart(self, double first, double second) noexcept nogil:
        """Evaluate at the given first two coefficients, with all others at 0 and the variance at its initial value."""
        memset(self.parameters, 0, self.size * sizeof(double))
        self.parameters[0] = first
        self.parameters[1] = second
        self.parameters[self.size - 1] = log(INITIAL_VARIANCE + VARIANCE_OFFSET)
        self.model.has_modes = False
        self.evaluate()

    cdef double minimize(self, const Constraint* constraint, double tolerance,
                         double max_log_variance_step) noexcept nogil:
        """Descend from the current point, and return the minimum, or NaN. The last `step` is left unapplied."""
        for _ in range(MAX_NEWTON_ITERATIONS):
            if not isfinite(self.objective):
                break
            self.solve_step(constraint, max_log_variance_step)
            if self.predicted_decrease < tolerance:
                return self.objective - self.predicted_decrease
            if not self.search_line():
                # The decrease is below the accuracy of the objective.
                self.solve_step(constraint, max_log_variance_step)
                memset(self.step, 0, self.size * sizeof(double))
                return self.objective if self.predicted_decrease < 0.01 else NAN
        return NAN

    cdef bint search_line(self) noexcept nogil:
        """Move along `step` to a point with a lower objective. Returns False, and stays, if there is none."""
        cdef double initial_objective = self.objective
        cdef double radius = MIN_STEP_RADIUS
        cdef double length = 1e-300
        cdef double fraction
        cdef Py_ssize_t index
        memcpy(self.origin, self.parameters, self.size * sizeof(double))
        for index in range(self.size - 1):
            radius = max(radius, fabs(self.parameters[index]))
            length = max(length, fabs(self.step[index]))
        fraction = min(1.0, radius / length)
        for _ in range(MAX_LINE_SEARCH_STEPS):
            for index in range(self.size):
                self.parameters[index] = self.origin[index] + fraction * self.step[index]
            self.evaluate()
            if self.objective < initial_objective:
                return True
            fraction *= 0.3
        memcpy(self.parameters, self.origin, self.size * sizeof(double))
        self.evaluate()
        return False

    cdef void apply_step(self) noexcept nogil:
        cdef Py_ssize_t index
        for index in range(self.size):
            self.parameters[index] += self.step[index]

    cdef void solve_step(self, const Constraint* constraint, double max_log_variance_step) noexcept nogil:
        """Minimize the quadratic model of the objective, subject to `constraint` and the bounds of the variance.

        Sets `step`, `predicted_decrease`, and `multiplier`, the derivative of the minimum by the constraint's value.
        """
        cdef Py_ssize_t size = self.size
        cdef Py_ssize_t last = size - 1
        cdef Py_ssize_t first = 1 if constraint else 0
        cdef Py_ssize_t row, column, inner
        cdef double* factor = self.factor
        cdef double* gradient = self.rotated_gradient
        cdef double* step = self.step
        cdef double total
        memcpy(factor, self.hessian, size * size * sizeof(double))
        memcpy(gradient, self.gradient, size * sizeof(double))
        self.predicted_decrease = 0
        if constraint:  # in the rotated coordinates, the constraint prescribes step[0]
            rotate_system(factor, gradient, size, constraint.cosine, constraint.sine)
            step[0] = constraint.value - constraint.cosine * self.parameters[0] - constraint.sine * self.parameters[1]
            for row in range(size):
                gradient[row] += factor[row * size] * step[0]

        # Factorize as L·diag(d)·L' in place, with 1/d on the diagonal, and substitute forward.
        for row in range(first, size):
            for column in range(first, row):
                total = factor[row * size + column]
                for inner in range(first, column):
                    total -= factor[row * size + inner] * factor[column * size + inner]
                factor[row * size + column] = total
            total = factor[row * size + row]
            for column in range(first, row):
                total -= factor[row * size + column] * factor[row * size + column] * factor[column * size + column]
                factor[row * size + column] *= factor[column * size + column]
                gradient[row] -= factor[row * size + column] * gradient[column]
            if row == last:
                factor[row * size + row] = 1 / max(total, 1e-12)  # without convexity, the step goes to its limit
            elif fabs(total) > COLLINEARITY_TOLERANCE * fabs(factor[row * size + row]) + 1e-60:
                factor[row * size + row] = 1 / fabs(total)
            else:
                factor[row * size + row] = 0

        for row in range(last, first - 1, -1):
            total = -gradient[row] * factor[row * size + row]
            if row == last:
                total = min(total, max_log_variance_step, self.max_log_variance - self.parameters[last])
                total = max(total, -max_log_variance_step, self.min_log_variance - self.parameters[last])
            if factor[row * size + row]:
                self.predicted_decrease -= total * (gradient[row] + 0.5 * total / factor[row * size + row])
            for inner in range(row + 1, size):
                total -= factor[inner * size + row] * step[inner]
            step[row] = total
        if constraint:
            self.multiplier = gradient[0]
            for row in range(1, size):
                self.multiplier += factor[row * size] * step[row]
            rotate_pair(&step[0], &step[1], constraint.cosine, -constraint.sine)


cdef inline void rotate_pair(double* first, double* second, double cosine, double sine) noexcept nogil:
    cdef double rotated_first = cosine * first[0] + sine * second[0]
    second[0] = cosine * second[0] - sine * first[0]
    first[0] = rotated_first


cdef void rotate_system(double* hessian, double* gradient, Py_ssize_t size, double cosine, double sine) noexcept nogil:
    """Rotate the first two coordinates of a gradient and of the lower triangle of a Hessian."""
    cdef Py_ssize_t row
    rotate_pair(&gradient[0], &gradient[1], cosine, sine)
    hessian[1] = hessian[size]
    for row in range(size):
        rotate_pair(&hessian[row * size], &hessian[row * size + 1], cosine, sine)
    rotate_pair(&hessian[0], &hessian[size], cosine, sine)
    rotate_pair(&hessian[1], &hessian[size + 1], cosine, sine)


cdef double count_informative_groups(const LaplaceModel* model, double variance) noexcept nogil:
    """Return Satterthwaite's degrees of freedom for the variance. Groups in the tails of a curve add almost none.

    The variance is taken as at least 1, because an estimate near 0 would let the largest group dominate.
    """
    cdef double total = 0
    cdef double square_total = 1e-300
    cdef double information
    cdef Py_ssize_t group
    for group in range(model.group_count):
        information = model.W[group] / (1 + max(variance, 1.0) * model.W[group])
        total += information
        square_total += information * information
    return total * total / square_total
