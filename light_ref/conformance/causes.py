"""The known causes of a port's failures, each with its fix. Their keys never change."""

from typing import NamedTuple


class Cause(NamedTuple):
    explanation: str
    fix: str


UNKNOWN = Cause(
    "No known cause fits",
    "Run the reproducer, and compare each intermediate value with light_ref.exact.",
)
_STABLE_FORM = "w = w_T·exp(-a·tau) + E·tau·exprel(-a·tau), with a = r - E/q"

CAUSES = {
    # Another function is computed.
    "harvest_never": Cause(
        "Harvesting never starts: the results are those of E = 0",
        "Switch E on where t >= T, element by element. A Python `if` on a tensor cannot.",
    ),
    "harvest_always": Cause(
        "Harvesting is on before T too, as in paper A's eqs. 6 and 8 read literally",
        'Use E only where t >= T, or declare harvest="always".',
    ),
    "harvest_after_only": Cause(
        'Harvesting starts at T, though harvest="always" is declared',
        'Keep E before T too, or declare harvest="after".',
    ),
    "harvest_from_zero": Cause(
        "Harvesting starts at t = 0 rather than at T", "Compare t - T with 0, not t."
    ),
    "harvest_reversed": Cause(
        "Harvesting is on before T and off after it", "Exchange the two branches."
    ),
    "net_rate": Cause(
        "The net rate under harvesting is wrong",
        "Use a = r - E/q, which is r - E for Verhulst and r for Gompertz.",
    ),
    "N_0_for_N_T": Cause(
        "N_T is taken as the value at t = 0, not at T",
        'Measure time from T, so that N(T) = N_T, or declare anchor="N_0".',
    ),
    "N_T_for_N_0": Cause(
        "N_0 is taken as the value at T, not at t = 0",
        'Carry N_0 along the unharvested curve to T first, or declare anchor="N_T".',
    ),
    "reciprocal_q": Cause(
        "q is read as its reciprocal, which is paper B's q",
        "Use nu = 1/q as the exponent: q = inf is Gompertz.",
    ),
    "q_ignored": Cause(
        "The curve has another q's shape",
        "Use q = 1 for Verhulst and q = inf for Gompertz, or declare only the q that is covered.",
    ),
    "finite_q": Cause(
        "A large finite q stands in for q = inf", "Use ln(N/K) = -w itself where 1/q is 0."
    ),
    "K_ignored": Cause(
        "K is taken as 1, in all of the formula or in a part",
        'Use N_T/K inside and multiply by K outside, or declare domain="paper".',
    ),
    "T_sign": Cause("The sign of T is lost or flipped", "Use tau = t - T. T may be negative."),
    "parameter_ignored": Cause("A parameter has no effect", "Pass it through to the formula."),
    "clamped_parameter": Cause(
        "A parameter is held within narrower bounds than its domain",
        "Use it as given: r > 0, E >= 0 and 0 < N_T <= K all have a curve.",
    ),
    "perturbed_parameter": Cause(
        "The results are those of a slightly different parameter",
        "Look for an epsilon or a margin that is added to it, or to a constant made from it.",
    ),
    "label_smoothing": Cause("The labels are smoothed", "Use them as given: 0 or 1."),
    "detached": Cause(
        "The derivative is zero everywhere",
        "Keep the input in the graph: look for float(), detach(), stop_gradient or math.log.",
    ),
    "parameters_swapped": Cause("Two parameters are exchanged", "Pass them by keyword."),
    "printed_eq9": Cause(
        "This is paper A's eq. 9 (Definition 1): a Gompertz curve for every q",
        f"Solve the differential equation: ln(N/K) = -q·log1p(w/q), {_STABLE_FORM}.",
    ),
    "printed_eq11": Cause(
        "This is paper A's printed eq. 11, with t for t - T and an extra -E/r",
        "Differentiate the curve itself: N' = -r·N·ln_q(N/K) - E·N.",
    ),
    "printed_appendix": Cause(
        "This is a form from paper A's appendix, which is not its eq. 6 or 8",
        f"Solve the differential equation: ln(N/K) = -q·log1p(w/q), {_STABLE_FORM}.",
    ),
    "printed_eq6_pole": Cause(
        "A number comes back from past the pole of paper A's eq. 6, where there is no curve",
        "Return NaN where 1 + w/q <= 0.",
    ),
    "tsallis_logarithm": Cause(
        "ln_q is Tsallis' logarithm, which paper A cites but does not use",
        "Use ln_q(x) = q·(x^(1/q) - 1).",
    ),
    "labels_swapped": Cause(
        "The two classes are exchanged", "Use -ln N for y = 1 and -ln(1 - N) for y = 0."
    ),
    "signed_labels": Cause(
        "The labels are read as -1 and 1",
        "y is 0 or 1: use -ln N(t) for y = 1 and -ln(1 - N(t)) for y = 0.",
    ),
    "slope_without_harvest": Cause(
        "The slope's term -E·N is missing after T, or present before it",
        "Use N' = -r·N·ln_q(N/K) - E·N·[t >= T].",
    ),
    "sigmoid_shortcut": Cause(
        "The slope uses an identity that holds for the sigmoid alone",
        "Use N' of this curve, then -N'/N for y = 1 and N'/(1 - N) for y = 0.",
    ),
    "gradient_in_q": Cause(
        'The entry "nu" holds the derivative in q', "Multiply it by -q², since nu = 1/q."
    ),
    "gradients_swapped": Cause(
        "An entry of the gradient holds another parameter's derivative",
        "Check the order of the keys.",
    ),
    "wrong_sign": Cause(
        "The sign is flipped",
        "Return the quantity itself. Paper A's eqs. 10 and 11 carry a minus sign.",
    ),
    "missing_factor": Cause("A factor is missing or extra", "Go through the chain rule again."),
    "scaled": Cause(
        "The results are off by a constant factor",
        "Look for a truncated constant, a safety margin or a logarithm in another base.",
    ),
    "offset": Cause("A constant is added to the results", "Remove the epsilon that is added."),
    # The right function, in a form that rounding breaks.
    "hidden_clipping": Cause(
        "N is clipped, and that clip is not declared",
        "Compute the losses from ln N and leave N alone, or declare clip=.",
    ),
    "clip_missing": Cause(
        "The declared clip is not applied",
        "Hold N to [clip, 1 - clip], with a zero slope outside, or declare clip=0.",
    ),
    "epsilon_in_log": Cause(
        "An epsilon is added to N or to 1 - N",
        "Drop it, and compute ln N and ln(1 - N) without forming N.",
    ),
    "clamped_input": Cause(
        "The input or an exponent is clamped, so the tail is flat",
        "Drop the clamp. Keep ln w, and use softplus (logaddexp) in place of log1p(exp(x)).",
    ),
    "unselected_branch": Cause(
        "The branch that is not selected overflows, and 0·inf makes the result NaN",
        "Select with where, not by multiplying with a mask, a label or E = 0. Give each branch a "
        "harmless input: tau = where(t >= T, t - T, 0) for the harvested one.",
    ),
    "nan_in_backward_pass": Cause(
        "The forward pass is finite, but autodiff multiplies 0 by inf on the way back",
        "Guard the input of each branch, not only its output: where(c, f(where(c, x, 1)), ...). "
        "In exp(-exp(x)), cap x at 10.",
    ),
    "early_asymptote": Cause(
        "A tail is replaced by its asymptote before the dtype would round it to that",
        "Switch beyond an exponent of 37 in float64 and 17 in float32. PyTorch's softplus switches "
        "at 20, so use logaddexp(x, 0).",
    ),
    "overflow": Cause(
        "An exponential leaves the dtype's range on the way to a result that is within it",
        "Keep logarithms until the end: ln w by logaddexp of its two terms, log1p(w/q) as "
        "logaddexp(0, ln(w/q)), and N' = exp(ln N + ln|N'/N|).",
    ),
    "zero_over_zero": Cause(
        "Paper A's eq. 6 is 0/0 at E = q·r", f"Use {_STABLE_FORM}, which has no special case."
    ),
    "cancellation_near_E_r": Cause(
        "Digits are lost near E = q·r: paper A's eq. 6 cancels, or is patched",
        f"Use {_STABLE_FORM}, with expm1 inside exprel.",
    ),
    "cancellation_in_eq8": Cause(
        "Paper A's eq. 8 adds E/r and takes it away again, which loses digits where E/r is large",
        "Use ln(N/K) = ln(N_T/K)·exp(-r·tau) + (E/r)·expm1(-r·tau).",
    ),
    "cancellation_at_large_q": Cause(
        "1 + w/q, or a power close to 1, is rounded, and a large q magnifies that",
        "Use q·log1p(w/q) and q·expm1(ln(K/N_T)/q).",
    ),
    "complement_by_subtraction": Cause(
        "1 - N is found by subtraction, which loses it, or N, to rounding",
        "Use log(-expm1(ln N)) for N above 1/2 and log1p(-N) below; in the far tail, ln w itself.",
    ),
    "log_of_rounded_output": Cause(
        "The loss is taken from N after N has rounded towards 0 or 1",
        "Work from ln N = ln K - q·log1p(w/q), with ln(1 - N) = log(-expm1(ln N)), and from N'/N.",
    ),
    "slope_cancellation": Cause(
        "The slope is a difference of nearly equal terms, and is lost in the tail",
        "Use N'/N = (a·w_T - E)·exp(-a·tau)/(1 + w/q). For autodiff, declare "
        'gradients="autodiff".',
    ),
    "lower_precision": Cause(
        "The errors are those of a lower precision than declared",
        "Look for a cast, or for a constant or a parameter made in a default dtype.",
    ),
    "finite_differences": Cause(
        "The slope is a finite difference", "Use the closed form, or autodiff."
    ),
    "flushed_to_zero": Cause(
        "Small results are set to zero, well above the dtype's underflow", "Remove the cutoff."
    ),
    "kink": Cause(
        "The switch at T is misplaced or smoothed, or both branches or neither count at t = T",
        "Select once, with where(t >= T, ...). relu, clamp and abs choose their own slope at 0.",
    ),
    # Behaviour.
    "raises": Cause(
        "The port raises",
        "Run the reproducer for the traceback. If the port does not cover this input, narrow the "
        "declaration (q=, anchor=, domain=). If it wants tensors, wrap it in an adapter.",
    ),
    "crashes": Cause(
        "The port ends its process",
        "Run the reproducer under a debugger, or with `python -X faulthandler`.",
    ),
    "hangs": Cause(
        "The port hangs",
        "Look for a loop that never ends on NaN, on infinity or in a tail. If the port is only "
        "slow, raise --timeout.",
    ),
    "wrong_signature": Cause(
        "The port does not take the arguments that it is given",
        "Take the parameters by keyword, as in value(t, *, r, E, K, T, N_T, q), or hold the others "
        "with curve=. Give an instance in place of a class, and wrap tensors' code in an adapter.",
    ),
    "bad_result": Cause(
        "The result is not what the interface asks for",
        "Return real numbers that np.asarray accepts (detach tensors); see docs/validating.md.",
    ),
    "wrong_shape": Cause(
        "The result has the wrong shape", "Keep each input's shape: no reduction, ravel or squeeze."
    ),
    "wrong_dtype": Cause(
        "The result has another dtype than the input",
        "Cast it to t's dtype. NumPy scalars, such as np.log(K), promote an array to float64.",
    ),
    "modifies_input": Cause("The port writes to its input", "Write t = t - T, not t -= T."),
    "keeps_state": Cause(
        "A result depends on earlier calls, or on chance",
        "Remove the cache, counter or shared buffer, or key it on every argument.",
    ),
    "depends_on_layout": Cause(
        "An element's result depends on the array's length, layout or other elements",
        "Treat each element alone: check the last block of a loop, strides, and any() or max().",
    ),
    "wrong_broadcast": Cause(
        "An array of parameters is not broadcast against t and the other parameters",
        "Use NumPy's rules, and select element by element: no `if`, any(), all() or float() on a "
        "parameter. Give every result the whole broadcast shape.",
    ),
    # Autodiff.
    "wrong_backward": Cause(
        "The backward pass is not the derivative of the forward pass",
        "Check the custom backward, and each detach() or stop_gradient, on the way to this tensor. "
        "Sum a parameter's gradient over the points, and keep what is saved on ctx.",
    ),
    "upstream_gradient": Cause(
        "The backward pass does not scale with its upstream gradient",
        "Multiply each point's derivative by its own upstream gradient, as given, before any sum.",
    ),
    "double_backward": Cause(
        "A second backward pass gives wrong derivatives, and no error",
        "Compute the backward pass from the saved inputs by differentiable operations, or mark it "
        "@once_differentiable.",
    ),
    "forward_mode": Cause(
        "Forward mode gives wrong derivatives",
        "In the custom jvp, multiply each input's tangent by the derivative in it, and add them.",
    ),
    # Training.
    "sum_for_mean": Cause(
        "The batch's gradients are summed, not averaged",
        'Divide by the number of rows, or declare reduction="sum".',
    ),
    "mean_for_sum": Cause(
        "The batch's gradients are averaged, not summed",
        'Do not divide by the number of rows, or declare reduction="mean".',
    ),
    "dropped_last_batch": Cause("The last batch is dropped", "Take a step on it too."),
    "last_batch_size": Cause(
        "A batch is averaged over another size than its own", "Divide by len(X)."
    ),
    "optimizer_convention": Cause(
        "The optimizer follows another framework's convention or epsilon",
        "Declare that optimizer, or change the port to match the declared one.",
    ),
    "wrong_optimizer": Cause(
        "The steps are those of another optimizer than declared", "Declare it with optimizer=."
    ),
    "state_not_carried": Cause(
        "The optimizer starts afresh at every step",
        "Return the new state, and initialise only when the state passed in is None.",
    ),
    "no_bias_correction": Cause(
        "Adam's bias correction is missing or mistimed",
        "Divide m by 1 - beta_1^t and v by 1 - beta_2^t, with t = 1 at the first step.",
    ),
    "learning_rate": Cause(
        "Every step is off by one factor", "Check the learning rate against optimizer=."
    ),
    "biases_not_updated": Cause("The biases never move", "Update them with the weights."),
    "bias_gradient": Cause(
        "The biases' steps are wrong, and the weights' are right",
        "Sum the slopes over the batch, and divide by its size once.",
    ),
    "updated_weights_in_backprop": Cause(
        "A layer is updated before the gradient has passed back through it",
        "Compute every gradient first, then update.",
    ),
    "gradient_clipping": Cause("The gradient is clipped", "Turn the clipping off."),
    "weight_decay": Cause(
        "The weights decay", "Set the weight decay to 0. AdamW has one by default."
    ),
    "skipped_batch": Cause(
        "Some steps leave the weights as they were",
        "Take a step on every batch, and return the weights that it gives.",
    ),
    "other_batches": Cause(
        "The loop takes other batches than the rows in order, batch_size at a time",
        "For each of the epochs, step on X[i : i + batch_size] for i in range(0, len(X), "
        "batch_size).",
    ),
    "rows_left_out": Cause(
        "Some rows of a batch do not reach the gradient", "Check the bounds of the loop or slice."
    ),
    "rate_schedule": Cause(
        "The learning rate changes otherwise than declared",
        "Remove the decay or the scheduler, or declare it: learning_rate may be a function of the "
        "number of steps taken.",
    ),
    "accumulated_gradients": Cause(
        "Gradients accumulate from one batch to the next",
        "Zero them before each backward pass, as with optimizer.zero_grad(), and step every time.",
    ),
    "stale_gradient": Cause(
        "A step follows a gradient that is not of its own batch and weights",
        "Take the gradient at the current weights, update, and only then return or record them.",
    ),
    "frozen_layer": Cause(
        "A layer does not train",
        "Give every layer to the optimizer, and look for detach, stop_gradient or trainable=False.",
    ),
    "layer_rate": Cause(
        "Some layers take steps of another length", "Use one learning rate for all of them."
    ),
    "backward_pass": Cause(
        "The pass through the hidden layers is wrong",
        "Put nothing between the layers. A layer's gradient is input.T @ delta, and the delta "
        "before it is delta @ W.T.",
    ),
    "optimizer_state": Cause(
        "The optimizer's state is started or updated wrongly",
        "Compare what is carried from step to step with the formulas in docs/training.md.",
    ),
    "step_length": Cause(
        "The steps have the right direction, but not the right length",
        "Check the schedule and what the gradient is divided by, and look for a normalisation.",
    ),
    "weights_constrained": Cause(
        "The weights are held within bounds", "Remove the clamp or the constraint."
    ),
    "class_weights": Cause(
        "The rows of a batch count unequally", "Remove class_weight, pos_weight or sample_weight."
    ),
    "broadcast_labels": Cause(
        "A column of logits is broadcast against a row of labels",
        "Give them one shape: z[:, 0] with y, or z with y[:, None].",
    ),
    "wrong_loss": Cause(
        "The steps descend another loss than declared", "Change the loss, or declare that one."
    ),
}
