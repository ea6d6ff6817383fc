//! A stimulus's layers in pixels and cd/m2, on one frame.

use super::spec::{Colour, LayerSpec, Pattern, Placed, SpectrogramSpec, Waveform};
use super::value::{Duration, Parameter, Scope, Size, SpatialFrequency};
use super::{Bindings, Plan};
use crate::base::diagnostic::Fault;
use crate::base::units::rounded;
use crate::stimulus::{
    Aperture, Band, Carrier, Change, Content, Grid, Layer, Letters, Meaning, Noise, Picture,
    Spectrogram, has_glyph,
};
use std::f64::consts::{PI, TAU};

type Resolved<T> = Result<T, Fault>;

/// How a stimulus is being shown.
#[derive(Clone, Copy, Default)]
pub struct Showing<'a> {
    pub placed: Option<&'a Placed>,
    /// The frame within the phase, and the phase's length if it has one.
    pub frame: u32,
    pub frames: Option<u32>,
    pub seed: u64,
    pub draw: [u64; 2],
    /// Replaces the stimulus's own contrast.
    pub contrast: Option<f64>,
    /// For sheets: a factor on every size, and a shift in pixels.
    pub zoom: Option<(f64, [f64; 2])>,
}

impl Showing<'_> {
    /// As a frame number: whichever frame is strongest, for checks and for sheets.
    pub const STRONGEST: u32 = u32::MAX;
}

struct Resolver<'a> {
    plan: &'a Plan,
    scope: Scope<'a>,
    showing: &'a Showing<'a>,
    reveal: f64,
}

impl Plan {
    /// A stimulus by itself, with these values for its factors.
    pub(crate) fn layers(
        &self,
        name: &str,
        factors: &Bindings,
        showing: &Showing,
    ) -> Resolved<Vec<Layer>> {
        let stimuli = &self.protocol.spec.stimuli;
        self.layers_in(
            stimuli
                .get_index_of(name)
                .ok_or_else(|| Fault::unknown("stimulus", name, stimuli.keys()))?,
            &self.scope().with(factors),
            showing,
        )
    }

    pub(super) fn layers_in(
        &self,
        index: usize,
        scope: &Scope,
        showing: &Showing,
    ) -> Resolved<Vec<Layer>> {
        let Some((name, stimulus)) = self.protocol.spec.stimuli.get_index(index) else {
            return Ok(Vec::new());
        };
        let (nothing, written_in) = (
            Bindings::new(),
            stimulus.written_in.as_ref().unwrap_or(name),
        );
        let outer = Resolver {
            plan: self,
            scope: *scope,
            showing,
            reveal: 1.0,
        };
        let shift = outer.position(showing.placed.and_then(|placed| placed.at.as_ref()))?;
        let reveal = outer
            .optional(
                "reveal",
                showing.placed.and_then(|placed| placed.reveal.as_ref()),
            )?
            .unwrap_or(1.0);
        if reveal <= 0.0 || reveal > 1.0 {
            return Err(Fault::new(
                format!("{reveal} is not a share of the picture"),
                "give a number above 0, up to 1",
            )
            .under(&[&"reveal"]));
        }
        let placed = scope.with(showing.placed.map_or(&nothing, |placed| &placed.with));
        let resolver = Resolver {
            scope: placed.with(&stimulus.with),
            reveal,
            ..outer
        };
        let layers = || {
            let contrast = showing.contrast.map_or_else(
                || resolver.optional("contrast", stimulus.contrast.as_ref()),
                |contrast| Ok(Some(contrast)),
            )?;
            let (own, sheet) = (
                resolver.position(stimulus.at.as_ref())?,
                showing.zoom.map_or([0.0; 2], |zoom| zoom.1),
            );
            let origin = [0, 1].map(|axis| shift[axis] + own[axis] + sheet[axis]);
            let layer = |(place, written)| {
                resolver
                    .layer(written, place, contrast.unwrap_or(1.0), origin)
                    .map_err(|fault| fault.under(&[&"layers", &place]))
            };
            stimulus
                .layers
                .iter()
                .enumerate()
                .map(layer)
                .collect::<Resolved<Vec<Layer>>>()
        };
        layers().map_err(|fault| fault.at(&[&"stimuli", written_in]))
    }
}

impl<'a> Resolver<'a> {
    fn zoom(&self) -> f64 {
        self.showing.zoom.map_or(1.0, |zoom| zoom.0)
    }

    fn value(&self, key: &str, parameter: &'a impl Parameter) -> Resolved<f64> {
        Ok(self
            .scope
            .quantity(parameter)
            .map_err(|fault| fault.under(&[&key]))?
            .value)
    }

    fn optional(&self, key: &str, parameter: Option<&'a impl Parameter>) -> Resolved<Option<f64>> {
        parameter
            .map(|parameter| self.value(key, parameter))
            .transpose()
    }

    fn pixels(&self, key: &str, size: &'a Size) -> Resolved<f64> {
        Ok(self.zoom()
            * self.plan.rig.scale.pixels(
                self.scope
                    .quantity(size)
                    .map_err(|fault| fault.under(&[&key]))?,
            ))
    }

    fn positive(key: &str, value: f64) -> Resolved<f64> {
        if value > 1e-6 {
            Ok(value)
        } else {
            Err(Fault::new(format!("`{key}` is 0 or less"), "make it larger than 0").under(&[&key]))
        }
    }

    fn length(&self, key: &str, size: Option<&'a Size>) -> Resolved<Option<f64>> {
        size.map(|size| Self::positive(key, self.pixels(key, size)?))
            .transpose()
    }

    fn seconds(&self, key: &str, duration: Option<&'a Duration>) -> Resolved<Option<f64>> {
        let seconds = |duration| {
            Self::positive(
                key,
                self.plan.rig.scale.seconds(
                    self.scope
                        .quantity(duration)
                        .map_err(|fault| fault.under(&[&key]))?,
                ),
            )
        };
        duration.map(seconds).transpose()
    }

    fn position(&self, at: Option<&'a [Size; 2]>) -> Resolved<[f64; 2]> {
        at.map_or(Ok([0.0; 2]), |[x, y]| {
            Ok([self.pixels("at", x)?, self.pixels("at", y)?])
        })
    }

    /// In cycles a pixel.
    fn frequency(&self, key: &str, frequency: &'a SpatialFrequency) -> Resolved<f64> {
        let (asked, limit) = (
            self.value(key, frequency)?,
            self.plan.rig.scale.pixels_per_degree / 2.0,
        );
        if !(0.0..=limit).contains(&asked) {
            let cause = format!(
                "{asked} c/deg cannot be drawn: these pixels carry 0 to {} c/deg",
                rounded(limit)
            );
            return Err(Fault::new(
                cause,
                "lower it, or seat the observer farther away and calibrate with that --distance",
            )
            .under(&[&key]));
        }
        Ok(asked / (2.0 * limit) / self.zoom())
    }

    /// Cycles that have passed on this frame.
    fn cycles(&self, key: &str, rate: Option<&'a impl Parameter>) -> Resolved<Option<f64>> {
        let refresh = self.plan.rig.scale.refresh_hz;
        match self.optional(key, rate)? {
            Some(hertz) if hertz.abs() > 0.505 * refresh => Err(Fault::new(
                format!(
                    "{hertz} Hz is over half the refresh rate of {} Hz",
                    rounded(refresh)
                ),
                "lower it, or use a faster display",
            )
            .under(&[&key])),
            hertz => Ok(hertz
                .map(|hertz| hertz * f64::from(self.showing.frame % Showing::STRONGEST) / refresh)),
        }
    }

    /// The course in time, taken at the middle of the frame so that it is symmetric.
    fn envelope(&self, written: &'a LayerSpec) -> Resolved<(f64, Change)> {
        let refresh = self.plan.rig.scale.refresh_hz;
        let (time, length) = (
            (f64::from(self.showing.frame) + 0.5) / refresh,
            self.showing
                .frames
                .map(|frames| f64::from(frames) / refresh),
        );
        let (fade, pulse) = (
            self.seconds("fade", written.fade.as_ref())?,
            self.seconds("pulse", written.pulse.as_ref())?,
        );
        if fade
            .zip(length)
            .is_some_and(|(fade, length)| 2.0 * fade > length + 1.0 / refresh)
        {
            return Err(Fault::new(
                "fading in and out takes longer than the phase",
                "shorten the fade, or lengthen the phase",
            )
            .under(&[&"fade"]));
        }
        let from_edge = time.min(length.map_or(f64::INFINITY, |length| length - time));
        let faded = fade.map_or(1.0, |fade| {
            (PI / 2.0 * (from_edge / fade).clamp(0.0, 1.0))
                .sin()
                .powi(2)
        });
        let pulsed = pulse.map_or(1.0, |sigma| {
            (-((time - length.map_or(3.0 * sigma, |length| length / 2.0)) / sigma).powi(2) / 2.0)
                .exp()
        });
        let flicker = self.cycles("flicker", written.flicker.as_ref())?;
        let change = if flicker.is_some() {
            Change::Reverses
        } else if fade.or(pulse).is_some() {
            Change::Fades
        } else {
            Change::None
        };

        Ok((
            if self.showing.frame == Showing::STRONGEST {
                1.0
            } else {
                faded * pulsed * flicker.map_or(1.0, |cycles| (TAU * cycles).cos())
            },
            change,
        ))
    }

    fn layer(
        &self,
        written: &'a LayerSpec,
        place: usize,
        contrast: f64,
        origin: [f64; 2],
    ) -> Resolved<Layer> {
        let needed: &[(&str, bool)] = match written.pattern {
            Pattern::Disc => &[("radius", written.radius.is_some())],
            Pattern::Ring => &[
                ("radius", written.radius.is_some()),
                ("inner_radius", written.inner_radius.is_some()),
            ],
            Pattern::Blob | Pattern::Gabor(_) => &[("sigma", written.sigma.is_some())],
            Pattern::Bar | Pattern::Noise { .. } | Pattern::Spectrogram(_) => {
                &[("size", written.size.is_some())]
            }
            Pattern::Image { ref width, .. } => {
                &[("width", width.is_some() || written.size.is_some())]
            }
            _ => &[],
        };
        if let Some((key, _)) = needed.iter().find(|(_, present)| !present) {
            let example = if *key == "size" {
                "[\"2 deg\", \"1 deg\"]"
            } else {
                "\"0.5 deg\""
            };
            return Err(Fault::new(
                format!("`{key}` is missing"),
                format!("add it, such as \"{key}\": {example}"),
            ));
        }
        let size = written
            .size
            .as_ref()
            .map(|[width, height]| {
                Ok::<_, Fault>([
                    Self::positive("size", self.pixels("size", width)?)?,
                    Self::positive("size", self.pixels("size", height)?)?,
                ])
            })
            .transpose()?;
        let ((envelope, change), offset) =
            (self.envelope(written)?, self.position(written.at.as_ref())?);
        let mut layer = Layer {
            sigma: self.length("sigma", written.sigma.as_ref())?,
            centre: [origin[0] + offset[0], origin[1] + offset[1]],
            angle: self
                .optional("orientation", written.orientation.as_ref())?
                .unwrap_or(0.0)
                .to_radians(),
            amplitude: self.plan.background
                * contrast
                * self
                    .optional("weight", written.weight.as_ref())?
                    .unwrap_or(1.0)
                * envelope,
            change,
            ..Layer::default()
        };
        let noise = Noise {
            seed: self.showing.seed,
            draw: [
                self.showing.draw[0],
                self.showing.draw[1] << 10 | place as u64,
            ],
            band: Band::White,
        };
        self.set_carrier(&mut layer, &written.pattern, size, noise)?;
        let window = size.filter(|_| {
            layer.grid().is_none() || matches!(written.pattern, Pattern::Letter { .. })
        });
        layer.aperture = match (
            self.length("radius", written.radius.as_ref())?,
            self.length("inner_radius", written.inner_radius.as_ref())?,
            window,
        ) {
            (None, None, None) => Aperture::Open,
            (None, None, Some(size)) => Aperture::Rectangle(size),
            (Some(radius), None, None) => Aperture::Disc(radius),
            (Some(outer), Some(inner), None) if inner < outer => Aperture::Ring { inner, outer },
            (Some(_), _, Some(_)) => {
                return Err(Fault::new(
                    "a layer has one hard window",
                    "keep either `radius` or `size`",
                )
                .under(&[&"size"]));
            }
            _ => {
                return Err(Fault::new(
                    "`inner_radius` needs a larger `radius` around it",
                    "add or enlarge `radius`",
                )
                .under(&[&"inner_radius"]));
            }
        };
        if let (Carrier::Grid { grid, element }, true) = (&mut layer.carrier, self.reveal < 1.0) {
            grid.hidden_rows =
                grid.size[1] - ((f64::from(grid.size[1]) * self.reveal).round() as u32).max(1);
            grid.size[1] -= grid.hidden_rows;
            let rise = f64::from(grid.hidden_rows) * element[1] / 2.0;
            layer.centre = [
                layer.centre[0] + rise * layer.angle.sin(),
                layer.centre[1] + rise * layer.angle.cos(),
            ];
        }
        Ok(layer)
    }

    fn set_carrier(
        &self,
        layer: &mut Layer,
        pattern: &'a Pattern,
        size: Option<[f64; 2]>,
        noise: Noise,
    ) -> Resolved<()> {
        let text = |key: &str, value| self.scope.text(value).map_err(|fault| fault.under(&[&key]));
        let spread = |grid: Grid, size: [f64; 2]| Carrier::Grid {
            element: [0, 1].map(|axis| size[axis] / f64::from(grid.size[axis])),
            grid,
        };
        layer.carrier = match pattern {
            Pattern::Disc | Pattern::Ring | Pattern::Bar | Pattern::Blob => Carrier::Uniform,
            Pattern::Grating(grating) | Pattern::Gabor(grating) => {
                let drifted = self.cycles("drift", grating.drift.as_ref())?;
                layer.change = drifted.map_or(layer.change, |_| Change::Reverses);
                let phase = self
                    .optional("phase", grating.phase.as_ref())?
                    .unwrap_or(0.0)
                    / 360.0
                    - drifted.unwrap_or(0.0);
                Carrier::Grating {
                    frequency: self.frequency("frequency", &grating.frequency)?,
                    phase: phase.rem_euclid(1.0),
                    square: grating.waveform == Some(Waveform::Square),
                }
            }
            Pattern::Bessel { frequency } => Carrier::Bessel {
                frequency: self.frequency("frequency", frequency)?,
            },
            Pattern::Noise {
                element,
                spectrum,
                band,
                refresh,
            } => {
                let (size, element) = (
                    size.unwrap_or_default(),
                    self.length("element", element.as_ref())?
                        .unwrap_or(self.zoom()),
                );
                self.whole_pixels("element", element)?;
                let every = self.seconds("refresh", refresh.as_ref())?.map(|seconds| {
                    (seconds * self.plan.rig.scale.refresh_hz).round().max(1.0) as u32
                });
                let draw = [
                    noise.draw[0]
                        | every.map_or(0, |every| u64::from(self.showing.frame / every) << 32),
                    noise.draw[1],
                ];
                let columns = size.map(|side| (side / element).round() as u32);
                let band = match (band, *spectrum == Some(Colour::Pink)) {
                    (None, pink) => {
                        if pink {
                            Band::Pink
                        } else {
                            Band::White
                        }
                    }
                    (Some([low, high]), false) => {
                        let [low, high] = [
                            self.frequency("band", low)? * element,
                            self.frequency("band", high)? * element,
                        ];
                        if high > 0.5 || (high - low) * f64::from(columns[0].max(columns[1])) < 1.0
                        {
                            return Err(Fault::new("this noise cannot carry that band", "list the lower frequency first, widen the band, or use smaller elements or a larger size").under(&[&"band"]));
                        }
                        Band::Pass([low, high])
                    }
                    _ => {
                        return Err(Fault::new(
                            "noise is either pink or band-pass",
                            "keep `spectrum` or `band`",
                        )
                        .under(&[&"band"]));
                    }
                };
                Carrier::Grid {
                    grid: Grid::new(
                        columns,
                        Content::Noise(Noise {
                            draw,
                            band,
                            ..noise
                        }),
                    ),
                    element: [element; 2],
                }
            }
            Pattern::Image {
                file,
                meaning,
                width,
                black,
                white,
            } => {
                let image = self
                    .plan
                    .protocol
                    .assets
                    .image(text("file", file)?)
                    .map_err(|fault| fault.under(&[&"file"]))?;
                let contrast = |key: &str, luminance| {
                    self.plan
                        .luminance(&self.scope, luminance)
                        .map(|luminance| luminance / self.plan.background - 1.0)
                        .map_err(|fault| fault.under(&[&key]))
                };
                let ends = match (*meaning == Meaning::Contrast, black, white) {
                    (true, None, None) => [-1.0, 1.0],
                    (false, Some(black), Some(white)) => {
                        [contrast("black", black)?, contrast("white", white)?]
                    }
                    _ => {
                        return Err(Fault::new(
                            "`black` and `white` go with the meanings linear and srgb, and only with those",
                            "give both luminances, or use \"meaning\": \"contrast\" with neither",
                        )
                        .under(&[&"meaning"]));
                    }
                };
                let width = self.length("width", width.as_ref())?.unwrap_or_default();
                let size = size.unwrap_or([
                    width,
                    width * f64::from(image.size[1]) / f64::from(image.size[0]),
                ]);
                let elements = [0, 1].map(|axis| image.size[axis].min(size[axis].round() as u32));
                spread(
                    Grid::new(
                        elements,
                        Content::Picture(Picture {
                            image,
                            srgb: *meaning == Meaning::Srgb,
                            ends,
                        }),
                    ),
                    size,
                )
            }
            Pattern::Letter {
                text: letters,
                height,
            } => {
                let letters = text("text", letters)?;
                if let Some(missing) = letters.chars().find(|&character| !has_glyph(character)) {
                    return Err(Fault::new(
                        format!("the built-in font has no `{missing}`"),
                        "use an image of it",
                    )
                    .under(&[&"text"]));
                }
                let mut grid = Letters::grid(
                    letters,
                    Self::positive("height", self.pixels("height", height)?)?,
                    std::mem::take(&mut layer.angle),
                );
                let snapped = Layer::plate(grid.clone(), layer.centre, self.plan.rig.screen).centre;
                if let Content::Letters(letters) = &mut grid.content {
                    letters.offset = [layer.centre[0] - snapped[0], layer.centre[1] - snapped[1]];
                }
                layer.centre = snapped;
                Carrier::Grid {
                    grid,
                    element: [1.0; 2],
                }
            }
            Pattern::Spectrogram(written) => {
                let size = size.unwrap_or_default();
                self.whole_pixels(
                    "size",
                    (size[0] / f64::from(written.elements[0]))
                        .min(size[1] / f64::from(written.elements[1])),
                )?;
                if written.elements.iter().any(|&count| count < 2)
                    || layer.change == Change::Reverses
                {
                    return Err(Fault::new(
                        "a spectrogram needs 2 or more elements each way, and cannot flicker",
                        "change `elements`, or remove `flicker`",
                    ));
                }
                let gain = std::mem::replace(&mut layer.amplitude, 1.0) / self.plan.background;
                spread(
                    Grid::new(
                        written.elements,
                        Content::Spectrogram(self.spectrogram(written, noise, gain)?),
                    ),
                    size,
                )
            }
        };
        Ok(())
    }

    fn whole_pixels(&self, key: &str, element: f64) -> Resolved<()> {
        if element / self.zoom() >= 1.0 - 1e-9 {
            return Ok(());
        }
        let cause = format!(
            "an element would be {} px, and less than one cannot be drawn",
            rounded(element / self.zoom())
        );
        Err(Fault::new(
            cause,
            "make it larger, or seat the observer farther away and calibrate with that --distance",
        )
        .under(&[&key]))
    }

    fn spectrogram(
        &self,
        written: &'a SpectrogramSpec,
        noise: Noise,
        gain: f64,
    ) -> Resolved<Spectrogram> {
        let column = written
            .column
            .as_ref()
            .map(|column| self.scope.text(column))
            .transpose()
            .map_err(|fault| fault.under(&[&"column"]))?;
        Ok(Spectrogram {
            noise,
            spectrum: self
                .scope
                .text(&written.file)
                .and_then(|file| self.plan.protocol.assets.spectrum(file, column))
                .map_err(|fault| fault.under(&[&"file"]))?,
            depth: self.value("depth", &written.depth)?,
            cycles: self.value("cycles", &written.cycles)?,
            noise_mean: self.value("noise_mean", &written.noise_mean)?,
            noise_sd: self.value("noise_sd", &written.noise_sd)?.abs(),
            darkness: self.value("darkness", &written.darkness)?,
            white: Self::positive(
                "white",
                self.plan
                    .luminance(&self.scope, &written.white)
                    .map_err(|fault| fault.under(&[&"white"]))?,
            )?,
            gamma: Self::positive("gamma", self.value("gamma", &written.gamma)?)?,
            background: self.plan.background,
            gain,
            reach: self.plan.rig.reach,
        })
    }
}
