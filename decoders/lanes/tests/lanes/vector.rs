//! Lane access on vectors.

use isasim_lanes::{Lane, V128};

const V: V128 = V128([0x8706_0504_8302_0100, 0x0f0e_0d0c_8b0a_0988]);

#[test]
fn lane_zero_is_least_significant() {
    assert_eq!(u128::from(V), 0x0f0e_0d0c_8b0a_0988_8706_0504_8302_0100);
    assert_eq!(V.to_bytes()[..4], [0, 1, 2, 0x83]);
    assert_eq!(V.to_array::<u32>(), [0x8302_0100, 0x8706_0504, 0x8b0a_0988, 0x0f0e_0d0c]);
    assert_eq!(V128::from_array(V.to_array::<i16>()), V);
    assert_eq!((V.lane(Lane::H, 1), V.lane(Lane::H, 9), V.signed_lane(Lane::H, 1)), (0x8302, 0x8302, -0x7cfe));
    assert_eq!(V.with_lane(Lane::H, 7, 0x1_2345), V128([V.0[0], 0x2345_0d0c_8b0a_0988]));
    assert_eq!(Lane::ALL.map(|lane| V.sign_mask(lane)), [0x988, 0x2a, 7, 1, 0]);
}

#[test]
fn splat_fills_every_lane() {
    for lane in Lane::ALL {
        let v = V128::splat(lane, !1);
        assert_eq!(v, V128::from_fn(lane, |_| !1));
        assert!((0..lane.count()).all(|i| v.signed_lane(lane, i) == -2));
    }
}

#[test]
fn widths_end_at_bytes_and_quadwords() {
    assert_eq!((Lane::B.narrower(), Lane::Q.wider(), Lane::from_log2(5)), (None, None, None));
    assert_eq!((Lane::H.narrower(), Lane::D.wider()), (Some(Lane::B), Some(Lane::Q)));
}
