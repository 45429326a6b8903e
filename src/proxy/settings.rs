//! The proxy's options from the settings of the command or of `protect`.

use super::ProxyOptions;
use crate::settings::Settings;

impl ProxyOptions {
    pub(crate) fn from_settings(settings: &Settings) -> Self {
        let defaults = Self::within(settings.limits());
        Self {
            rewrite: settings.rewrite_options(),
            calls: settings.calls.unwrap_or(defaults.calls),
            cap: defaults.cap.filter(|_| !settings.no_result_cap).map(|cap| settings.cap_options(cap)),
            tool_limits: settings.tool_limits(),
            reply_budget: settings.reply_limit(),
            reply_id: settings.reply_id.clone(),
            reply_gap: settings.reply_gap.unwrap_or(defaults.reply_gap),
            share: settings.share.clone(),
            name: settings.name.clone(),
            log: settings.log.clone(),
            limits: defaults.limits,
        }
    }
}
