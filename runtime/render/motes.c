#include "runtime/render/motes.h"

#include "runtime/render/phase.h"

VECTORISED static void evaluate_phases(const Motes *motes, const Float3s *directions, size_t count, Scattered *out) {
    FOR_LANES(i, count) {
        float density =
            phase_density(motes->anisotropy.at[i], float3_dot(get3(&motes->heading, i), get3(directions, i)));
        set3(&out->weight, i, float3_scale(get3(&motes->albedo, i), density));
        out->density.at[i] = density;
    }
}

void motes_evaluate(const Motes *motes, const Float3s *directions, size_t count, Scattered *out) {
    evaluate_phases(motes, directions, count, out);
}

VECTORISED static void sample_phases(const Motes *motes, const Float2s *u, size_t count, Scattered *out) {
    FOR_LANES(i, count) {
        Float3 turn = phase_sample(motes->anisotropy.at[i], get2(u, i));
        set3(&out->direction, i, float3_normalize(basis_to_world(basis_about(get3(&motes->heading, i)), turn)));
        set3(&out->weight, i, get3(&motes->albedo, i));
        out->density.at[i] = phase_density(motes->anisotropy.at[i], turn.z);
    }
}

void motes_sample(const Motes *motes, const Float2s *u, size_t count, Scattered *out) {
    sample_phases(motes, u, count, out);
}
