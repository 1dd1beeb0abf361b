"""Single moves against hand-worked values. Convergence alone would pass with the misprints."""

import math
from itertools import islice

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal

from minerisk.search import GASampler, ISSASampler, PSOSampler, SSASampler, ga, issa, pso, ssa

X = np.array([[0.5, -0.2], [-0.4, 0.8]])
BEST = np.array([0.1, 0.2])
WORST = np.array([0.9, -0.6])


def scored(kind, losses, seed=0, **settings):
    swarm = kind(population_size=len(losses), **settings).swarm(np.random.default_rng(seed))
    swarm.widen(3)
    swarm.losses[:] = losses
    return swarm


def test_safe_producers_shrink_by_rank():
    moved = ssa.forage(X, np.array([1, 2]), np.array([0.5, 0.1]), horizon=10)
    assert_allclose(moved, [X[0] * math.exp(-0.2), X[1] * math.exp(-2)])


def test_alarmed_producers_add_one_step_to_all_coordinates():
    assert_allclose(ssa.flee(X, np.array([0.3, -1.0])), [[0.8, 0.1], [-1.4, -0.2]])


def test_better_followers_land_on_the_leaders_diagonal():
    moved = ssa.follow(X, BEST, np.array([[1.0, 1.0], [1.0, -1.0]]))
    assert_allclose(moved, [[0.5, 0.6], [0.05, 0.15]])


def test_worse_followers_scatter_by_their_squared_rank():
    moved = ssa.scatter(X, np.array([2, 10]), WORST, np.array([2.0, -1.0]))
    assert_allclose(moved, [2 * np.exp([0.1, -0.1]), -np.exp([0.013, -0.014])])


def test_ordinary_scouts_regroup_around_the_best():
    moved = ssa.regroup(X, BEST, np.array([[1.0, -0.5], [2.0, 0.0]]))
    assert_allclose(moved, [[0.5, 0.0], [1.1, 0.2]])


def test_the_best_ssa_scout_steps_less_the_further_it_leads():
    assert_allclose(ssa.sidestep(X[:1], WORST, -2.0, np.array([0.5])), [[0.4, -0.3]])


def test_the_best_issa_scout_leaps_along_the_flocks_span():
    assert_allclose(issa.leap(X[:1], BEST, WORST, np.array([[0.5, -1.0]])), [[0.9, 0.6]])


@pytest.mark.parametrize(("generation", "scale"), [(1, 1.0), (6, 0.5), (11, 0.0)])
def test_mutation_fades_from_full_to_nothing(generation, scale):
    moved = issa.mutate(X[0], generation, 11, np.array([1.0, -2.0]))
    assert_allclose(moved, [0.5 + 0.5 * scale, -0.2 + 0.4 * scale])


def test_mutation_chance_falls_to_five_per_cent():
    assert issa.mutation_chance(10, 100) == pytest.approx(0.171577, abs=1e-6)
    assert issa.mutation_chance(100, 100) == 0.05


def test_the_papers_flock_has_14_producers_6_followers_and_4_scouts():
    losses = np.random.default_rng(0).permutation(20)
    producers, followers, scouts = (m for m, _ in scored(SSASampler, losses).generation())
    assert losses[producers].tolist() == list(range(14))
    assert losses[followers].tolist() == list(range(14, 20))
    assert len(set(scouts)) == 4


def test_all_producers_share_one_alarm_that_sounds_four_times_in_ten():
    flock, alarms = scored(SSASampler, np.arange(20)), []
    for _ in range(500):
        agents, moved = next(flock.generation())
        x = flock.points[agents]
        alarms.append(np.ptp(moved - x, axis=1).max() < 1e-12)
        assert alarms[-1] or (np.ptp(moved / x, axis=1).max() < 1e-12 and (moved / x < 1).all())
    assert np.mean(alarms) == pytest.approx(0.4, abs=0.07)


def test_followers_chase_the_best_after_the_producers_moved_and_the_rest_scatter():
    flock = scored(SSASampler, np.arange(20))
    stages = flock.generation()
    next(stages)
    leader = np.array([0.3, -0.7, 0.1])
    flock.tell(np.array([5]), leader[None], np.array([-1.0]))
    agents, moved = next(stages)
    assert_allclose(np.ptp(moved[:3] - leader, axis=1), 0, atol=1e-12)
    ranks = np.array([[18], [19], [20]])
    q = moved[3:] / np.exp((flock.points[19] - flock.points[agents[3:]]) / ranks**2)
    assert_allclose(np.ptp(q, axis=1), 0, atol=1e-12)


@pytest.mark.parametrize(("kind", "one_draw"), [(SSASampler, True), (ISSASampler, False)])
def test_each_variant_gives_its_best_scout_its_own_move(kind, one_draw):
    flock = scored(kind, np.arange(5), scouts=1.0)
    agents, moved = list(flock.generation())[2]
    step = (moved[agents == 0][0] - flock.points[0]) / np.abs(flock.points[4] - flock.points[0])
    assert step.all()
    assert (np.ptp(step) < 1e-12) == one_draw


def test_only_issa_mutates_and_only_the_best_sparrow():
    losses = np.arange(20)[::-1]
    assert len(list(scored(SSASampler, losses).generation())) == 3
    flock = scored(ISSASampler, losses, generations=10_000)
    assert list(flock.generation())[3][0].tolist() == [19]


@pytest.mark.parametrize("kind", [SSASampler, ISSASampler])
def test_the_sparrows_schedule_ends_with_the_budget(kind):
    flock = scored(kind, np.arange(20))
    spent = 20 + sum(len(m) for _ in range(flock.horizon) for m, _ in flock.generation())
    assert abs(spent - 2000) <= 24


def test_a_best_point_is_replaced_only_on_strict_improvement():
    flock = scored(SSASampler, [1.0, 1.0, 1.0])
    before = flock.points.copy()
    points = np.repeat([[0.1], [0.2], [0.3], [0.4]], 3, axis=1)
    flock.tell(np.array([0, 1, 2, 2]), points, np.array([1.0, 2.0, 0.0, 0.5]))
    assert_array_equal(flock.points, [before[0], before[1], points[2]])
    assert flock.losses.tolist() == [1, 1, 0]


def test_the_lower_loss_wins_a_tournament():
    winners = ga.tournament(np.array([3.0, 1.0, 2.0]), np.array([0, 1, 2]), np.array([2, 0, 1]))
    assert winners.tolist() == [2, 1, 1]


def test_crossover_contracts_below_one_half_and_expands_above():
    child = ga.crossover(np.full(3, 0.6), np.full(3, 0.2), np.array([0.125, 0.5, 0.875]), eta=1)
    assert_allclose(child, [0.5, 0.6, 0.8])


def test_polynomial_mutation_is_symmetric():
    assert_allclose(ga.mutate(np.zeros(3), np.array([0.32, 0.5, 0.68]), eta=1), [-0.4, 0, 0.4])


def test_the_best_of_parents_and_children_survive():
    population = scored(GASampler, [1.0, 5.0, 6.0])
    elite = population.points[0].copy()
    population.tell(np.arange(3), np.zeros((3, 3)), np.array([9.0, 2.0, np.inf]))
    assert population.losses.tolist() == [1, 2, 5]
    assert_array_equal(population.points[:2], [elite, np.zeros(3)])


def test_a_particle_is_pulled_to_its_own_best_and_the_swarms():
    assert pso.constriction(4.1) == pytest.approx(0.72984, abs=1e-5)
    velocity = pso.accelerate(np.array([0.1, 0.0]), X[0], X[1], BEST, np.array([1.0, 2.0]), 0.5)
    assert_allclose(velocity, [-0.8, 0.9])


@pytest.mark.filterwarnings("error")
@given(
    kind=st.sampled_from([ISSASampler, SSASampler, GASampler, PSOSampler]),
    size=st.integers(2, 9),
    width=st.integers(0, 3),
    scores=st.lists(st.floats(allow_nan=False), min_size=1, max_size=3),
    seed=st.integers(0, 99),
)
def test_moves_stay_in_the_cube_whatever_the_scores(kind, size, width, scores, seed):
    rng = np.random.default_rng(seed)
    swarm = kind(population_size=size, generations=4).swarm(rng)
    swarm.widen(width)
    for agents, points in islice(swarm.stages(), 25):
        assert points.shape == (len(agents), width)
        assert (np.abs(points) <= 1).all()
        swarm.tell(agents, points, rng.choice(scores, len(agents)))
